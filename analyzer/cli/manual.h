#pragma once

#include <string>
#include <string_view>

/// The descriptions of the command line, all made from the table of options.
namespace trainlint::cli {

std::string help_text();
/// `kind` is "man", or the shell to complete in: "bash", "zsh" or "fish".
std::string generate(std::string_view kind);

}  // namespace trainlint::cli
