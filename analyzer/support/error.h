#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace trainlint {

/// A fault in the call, the input or the set-up. Its message is written for the user.
class Error : public std::runtime_error {
 public:
  template <typename... Arguments>
  explicit Error(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

}  // namespace trainlint
