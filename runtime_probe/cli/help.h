#pragma once

#include <string>
#include <vector>

#include "runtime_probe/cli/command_line.h"

/// Describes a program's command line to its user.
namespace trainlint::command_line {

/// The program's own options for every command, --help and --version.
std::vector<Option> common_options(const Program& program);
/// The options of all commands, each name once.
std::vector<Option> all_options(const Program& program);

/// "trainlint confirm".
std::string full_name(const Program& program, const Command& command);
/// "trainlint confirm [options] PATH... -- COMMAND...".
std::string synopsis(const Program& program, const Command& command);
/// "-j, --jobs=N".
std::string synopsis(const Option& option);

/// The default command's help covers the whole program.
std::string help_text(const Program& program, const Command& command);

}  // namespace trainlint::command_line
