#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "runtime_probe/collector/modules.h"

namespace trainlint::probe {

/// Reports the calls that some modules make to imported functions, by pointing their entries in
/// the global offset table at stubs. Unlike a preloaded wrapper this needs no signature, so it
/// fits every LibTorch, and it costs nothing once stopped.
class ImportWatch {
 public:
  using Filter = bool (*)(std::string_view symbol);
  /// Runs on the calling thread, just before the function.
  using Handler = void (*)(const char* symbol);

  /// Returns false if some import that passes the filter cannot be watched.
  bool start(std::span<const Module> modules, Filter filter, Handler handler);
  void stop();

 private:
  struct Patch {
    void** slot;
    void* original;
    bool read_only;
  };

  std::vector<Patch> patches_;
};

/// Whether one of the modules calls a function of another that passes the filter.
bool imports_any(std::span<const Module> modules, ImportWatch::Filter filter);

}  // namespace trainlint::probe
