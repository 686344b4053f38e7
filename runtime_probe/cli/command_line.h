#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The command-line parser of trainlint and trainlint-probe. A program describes itself as plain
/// data, so that only command_line.cpp has to compile CLI11.
namespace trainlint::command_line {

struct Option {
  std::string_view name;        ///< "--jobs".
  std::string_view short_name;  ///< "-j", or empty.
  std::string_view value;  ///< A placeholder, or the choices joined by '|'; empty for a switch.
  std::string_view help;
  /// Called for each use, in order. It throws for a bad value; the option's name is added.
  std::function<void(const std::string& value)> apply;
};

/// What a call holds besides its options' values.
struct Call {
  std::vector<std::string> operands;
  std::vector<std::string> after_separator;  ///< What follows "--", for Operands::kThenSeparator.
  std::vector<std::string_view> applied;     ///< The long names of the options that were used.
  std::vector<std::string_view> ignored;     ///< See Command::ignores_other_options.
};

enum class Operands {
  kPlain,          ///< Mixed with options. "--" ends the options.
  kThenSeparator,  ///< Mixed with options. What follows "--" is a list of its own.
  kCommandLine,    ///< Another program's call. Its first word, or "--", ends the options.
};

struct Command {
  std::string_view name;       ///< Empty for the default command.
  std::string_view arguments;  ///< For the help: "[options] TRACE...".
  std::string_view help;
  Operands operands = Operands::kPlain;
  /// Commands may share an option's name if they agree on whether it takes a value.
  std::vector<Option> options;
  bool ignores_other_options = false;  ///< Another command's option is no error.
  /// Called after the options were applied. It throws for a wrong call.
  std::function<void(const Call&)> accept;
};

struct Program {
  std::string_view name;
  std::string version;
  std::string_view purpose;
  std::string_view exit_codes;
  std::vector<Command> commands;  ///< The default command comes first.
  std::vector<Option> options;    ///< For every command, besides --help and --version.
  bool accepts_prefixes = false;  ///< "--dur" for "--duration", as getopt_long does.
  /// May throw a better error than "unknown option".
  std::function<void(std::string_view name)> on_unknown_option;
};

/// Applies the options and calls the command's `accept`; for --help and --version it returns the
/// text to print instead. `arguments` lack the program's name. Throws probe::Error for a wrong
/// call.
std::optional<std::string> parse(const Program& program, const std::vector<std::string>& arguments);

}  // namespace trainlint::command_line
