#include "runtime_probe/launcher/spool.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include "runtime_probe/collector/protocol.h"
#include "runtime_probe/error.h"

namespace trainlint::probe {

namespace fs = std::filesystem;

namespace {

bool is_locked(const fs::path& log) {
  const int file = open(log.c_str(), O_WRONLY | O_CLOEXEC);
  if (file < 0) {
    return false;
  }
  const bool locked = lockf(file, F_TEST, 0) != 0 && (errno == EACCES || errno == EAGAIN);
  close(file);
  return locked;
}

}  // namespace

Spool::Spool() {
  const char* variable = std::getenv("TMPDIR");
  const fs::path parent = fs::absolute(variable != nullptr && *variable != 0 ? variable : "/tmp");
  std::string pattern = parent / "trainlint-probe-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw Error(fmt::format("cannot make a folder in '{}': {}; set TMPDIR to a writable folder",
                            parent.native(), std::generic_category().message(errno)));
  }
  folder_ = pattern;
}

Spool::~Spool() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::vector<fs::path> Spool::logs() const {
  std::vector<fs::path> logs;
  for (std::string name; has_marker(name = std::to_string(logs.size()) + protocol::kLogSuffix);) {
    logs.push_back(folder_ / name);
  }
  return logs;
}

bool Spool::is_complete() const {
  const std::vector<fs::path> all = logs();
  const auto has_closed = [&](const fs::path& log) {
    return has_marker(log.stem().native() + protocol::kDoneSuffix);
  };
  return std::ranges::any_of(all, has_closed) && std::ranges::none_of(all, is_locked);
}

bool Spool::has_marker(std::string_view name) const {
  std::error_code ignored;
  return fs::exists(folder_ / name, ignored);
}

}  // namespace trainlint::probe
