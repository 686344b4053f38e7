#pragma once

#include <stdexcept>

namespace trainlint::probe {

/// Bad input or a missing tool. The message is for the user: it names the cause and the cure.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace trainlint::probe
