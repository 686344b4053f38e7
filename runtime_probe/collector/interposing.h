#pragma once

#include "runtime_probe/collector/modules.h"

// What the files share that define functions ahead of LibTorch and CUDA, the collector being
// preloaded. A mangled name fixes the parameters, which pass through as plain pointers.
namespace trainlint::probe {

/// Stands for a result that is returned through a hidden pointer. It is never copied: the real
/// function builds it in the caller's storage, so its size does not matter.
struct Returned {
  void* first_word;  ///< The compiler may assume that nothing can be read from an empty class.
  Returned(const Returned&) = delete;
  Returned& operator=(const Returned&) = delete;
  ~Returned() {}  // NOLINT(modernize-use-equals-default): being non-trivial selects that ABI.
};

template <typename Function>
Function* original(Function& /*hook*/, const char* symbol) {
  return reinterpret_cast<Function*>(find_in_libraries(symbol));
}

}  // namespace trainlint::probe
