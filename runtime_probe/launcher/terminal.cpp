#include "runtime_probe/launcher/terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <regex>
#include <sstream>

namespace trainlint::probe {
namespace {

constexpr winsize kSize{.ws_row = 40, .ws_col = 120};
constexpr int kPollMs = 20;
// Enough to empty the terminal's buffer. A process that was left behind may write on for ever.
constexpr int kLastReads = 64;

}  // namespace

Terminal::Terminal(const std::filesystem::path& log)
    : device_(log), master_(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)) {
  std::array<char, 64> name{};
  if (unlockpt(master_) == 0 && ptsname_r(master_, name.data(), name.size()) == 0) {
    slave_ = open(name.data(), O_RDWR | O_NOCTTY | O_CLOEXEC);
  }
  if (slave_ < 0) {
    return;
  }
  termios raw{};
  tcgetattr(slave_, &raw);
  cfmakeraw(&raw);
  tcsetattr(slave_, TCSANOW, &raw);
  ioctl(slave_, TIOCSWINSZ, &kSize);
  device_ = name.data();
  copier_ = std::jthread([this, log](const std::stop_token& stop) { copy_to(log, stop); });
}

Terminal::~Terminal() {
  copier_ = {};
  for (const int file : {slave_, master_}) {
    if (file >= 0) {
      close(file);
    }
  }
}

void Terminal::copy_to(const std::filesystem::path& log, const std::stop_token& stop) const {
  std::ofstream file(log, std::ios::binary);
  std::array<char, 4096> buffer{};
  for (int last_reads = 0; last_reads < kLastReads;) {
    const bool is_over = stop.stop_requested();
    last_reads += is_over ? 1 : 0;
    pollfd output{.fd = master_, .events = POLLIN};
    if (poll(&output, 1, is_over ? 0 : kPollMs) > 0) {
      file.write(buffer.data(), std::max<ssize_t>(read(master_, buffer.data(), buffer.size()), 0));
    }
  }
}

std::string as_shown(std::string_view output) {
  static const std::regex escape_sequence("\x1b\\[[0-?]{0,32}[@-~]");
  std::istringstream lines(std::regex_replace(std::string(output), escape_sequence, ""));
  std::string shown;
  for (std::string line; std::getline(lines, line);) {
    line.erase(line.find_last_not_of('\r') + 1);
    shown += line.substr(line.rfind('\r') + 1) + '\n';
  }
  return shown;
}

}  // namespace trainlint::probe
