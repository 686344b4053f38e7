#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "runtime_probe/collector/import_watch.h"
#include "runtime_probe/trace/step_mark.h"

namespace trainlint::probe {

/// Sees the program come to one source line, by the LibTorch calls that are made under it.
class LineWatch {
 public:
  /// `on_call` runs before each of the user's LibTorch calls, and should ask has_arrived().
  void start(const StepMark& line, ImportWatch::Handler on_call);
  void stop() { calls_.stop(); }

  /// Whether this thread is under the line now and was not at its previous LibTorch call.
  bool has_arrived();

 private:
  bool is_on_line(const void* return_address);

  StepMark line_;
  std::vector<Module> modules_;
  ImportWatch calls_;

  std::mutex mutex_;  // Guards all that follows.
  std::map<const void*, bool> known_;
  std::map<const Module*, int> symbolizers_;  ///< Sockets to addr2line.
};

}  // namespace trainlint::probe
