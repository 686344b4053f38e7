#include "runtime_probe/collector/event_log.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <tuple>
#include <utility>

namespace trainlint::probe {
namespace {

using protocol::Record;
using protocol::RecordType;

constexpr size_t kMaxNameBytes = 2048;

std::string_view bytes_of(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

}  // namespace

void leave_marker(const std::string& path) {
  const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (file >= 0) {
    close(file);
  }
}

bool EventLog::open(const std::string& spool) {
  // Writing past the limit on file size would kill the program.
  if (rlimit size{}; getrlimit(RLIMIT_FSIZE, &size) == 0) {
    limit_ = std::min<size_t>(limit_, size.rlim_cur / 2);
  }
  for (int slot = 0; slot < protocol::kMaxProcesses; ++slot) {
    stem_ = spool + "/" + std::to_string(slot);
    file_ = ::open((stem_ + protocol::kLogSuffix).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                   0600);
    if (file_ >= 0) {
      std::ignore = lockf(file_, F_TLOCK, 0);
      accepting_ = true;
      return true;
    }
    if (errno != EEXIST) {
      return false;
    }
  }
  leave_marker(spool + "/" + protocol::kOverflowMarker);
  return false;
}

void EventLog::append(const Record& record, std::string_view payload) {
  const std::scoped_lock lock(mutex_);
  append_locked(record, payload);
}

void EventLog::append_all(std::span<const Record> records) {
  const std::scoped_lock lock(mutex_);
  for (const Record& record : records) {
    append_locked(record, {});
  }
}

uint32_t EventLog::name(std::string_view text) {
  return intern(names_, RecordType::kName, text.substr(0, kMaxNameBytes));
}

uint32_t EventLog::stack(std::span<void* const> addresses) {
  return intern(stacks_, RecordType::kStack,
                {reinterpret_cast<const char*>(addresses.data()), addresses.size_bytes()});
}

void EventLog::flush() {
  const std::scoped_lock file_lock(file_mutex_);
  {
    const std::scoped_lock lock(mutex_);
    writing_.swap(pending_);
  }
  for (std::string_view rest = writing_; file_ >= 0 && !rest.empty();) {
    const ssize_t written = write(file_, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno != EINTR) {
      // A full disk: the log ends here, and the launcher sees that it is cut.
      close(std::exchange(file_, -1));
    }
  }
  writing_.clear();
}

void EventLog::finish(bool program_goes_on) {
  {
    const std::scoped_lock lock(mutex_);
    if (lost_ > 0) {
      pending_ += bytes_of({.type = RecordType::kLost, .size = lost_});
    }
    accepting_ = false;
    names_.clear();
    stacks_.clear();
  }
  flush();
  const std::scoped_lock locks(file_mutex_, mutex_);
  pending_.shrink_to_fit();
  writing_.shrink_to_fit();
  if (file_ >= 0) {
    close(std::exchange(file_, -1));
  }
  if (program_goes_on) {
    leave_marker(stem_ + protocol::kDoneSuffix);
  }
}

bool EventLog::nearly_full() {
  const std::scoped_lock lock(mutex_);
  return bytes_ > limit_ / 2;
}

uint32_t EventLog::intern(Numbers& numbers, RecordType type, std::string_view payload) {
  if (payload.empty()) {
    return 0;
  }
  const std::scoped_lock lock(mutex_);
  if (const auto known = numbers.find(payload); known != numbers.end()) {
    return known->second;
  }
  if (!append_locked({.type = type}, payload)) {
    return 0;
  }
  const auto number = static_cast<uint32_t>(numbers.size() + 1);
  numbers.emplace(payload, number);
  return number;
}

bool EventLog::append_locked(Record record, std::string_view payload) {
  const size_t size = sizeof record + payload.size();
  if (!accepting_ || bytes_ + size > limit_) {
    ++lost_;
    return false;
  }
  bytes_ += size;
  record.payload_bytes = static_cast<uint32_t>(payload.size());
  pending_.append(bytes_of(record)).append(payload);
  return true;
}

}  // namespace trainlint::probe
