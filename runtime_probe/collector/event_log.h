#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "runtime_probe/collector/protocol.h"

namespace trainlint::probe {

/// A process's append-only log in the spool folder. Thread-safe, and bounded: what does not fit
/// is counted and dropped. What was flushed survives a crash.
class EventLog {
 public:
  /// Claims a free log in `spool`; false if there is none.
  bool open(const std::string& spool);
  void append(const protocol::Record& record, std::string_view payload = {});
  void append_all(std::span<const protocol::Record> records);
  /// Each distinct name or stack is written once; these return its number.
  uint32_t name(std::string_view text);
  uint32_t stack(std::span<void* const> addresses);
  /// Until then, records wait in memory.
  void flush();
  /// Flushes and closes the log. If the program goes on, tells the launcher that it may stop it.
  void finish(bool program_goes_on);
  /// GPU records arrive late, so the window has to close while there is room for them.
  bool nearly_full();

 private:
  using Numbers = std::map<std::string, uint32_t, std::less<>>;

  uint32_t intern(Numbers& numbers, protocol::RecordType type, std::string_view payload);
  bool append_locked(protocol::Record record, std::string_view payload);

  std::string stem_;

  std::mutex file_mutex_;  // Taken first. No thread that appends waits for the disk.
  int file_ = -1;
  std::string writing_;

  std::mutex mutex_;
  bool accepting_ = false;
  std::string pending_;
  size_t limit_ = protocol::kMaxLogBytes;
  size_t bytes_ = 0;
  uint64_t lost_ = 0;
  Numbers names_;
  Numbers stacks_;
};

/// Leaves an empty file as a message to the launcher.
void leave_marker(const std::string& path);

}  // namespace trainlint::probe
