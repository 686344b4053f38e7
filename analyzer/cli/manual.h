#pragma once

#include <string>
#include <string_view>

namespace trainlint::cli {

/// `kind` is "man", or the shell to complete in: "bash", "zsh" or "fish".
std::string generate(std::string_view kind);

}  // namespace trainlint::cli
