#include "runtime_probe/collector/line_watch.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <utility>

#include "runtime_probe/collector/call_stack.h"
#include "runtime_probe/collector/host_events.h"

namespace trainlint::probe {
namespace {

constexpr int kSymbolizerSocket = 3;
// An address with no code. Its echo and its one "??" line end the answer before it.
constexpr std::string_view kEndMarker = "0xffffffffffffffff\n";

/// Returns a socket, or -1. The shell leaves addr2line behind, so the program has no new child.
int start_symbolizer(const std::string& binary) {
  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
    return -1;
  }
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, sockets[1], kSymbolizerSocket);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::array<std::string, 4> words = {"/bin/sh", "-c", R"(addr2line -aie "$0" <&3 >&3 &)", binary};
  const std::array<char*, 5> arguments = {words[0].data(), words[1].data(), words[2].data(),
                                          words[3].data()};
  pid_t pid = 0;
  if (posix_spawn(&pid, arguments[0], &files, nullptr, arguments.data(), environ) == 0) {
    waitpid(pid, nullptr, 0);
  }
  posix_spawn_file_actions_destroy(&files);
  close(sockets[1]);
  return sockets[0];
}

/// The "FILE:LINE" of the address and of each call that it was inlined into, one on a line.
std::string places_of(int symbolizer, uintptr_t address) {
  std::ostringstream question;
  question << std::hex << address << '\n' << kEndMarker;
  const std::string text = question.str();
  std::string answer;
  const auto is_complete = [&] {
    const size_t marker = answer.find(kEndMarker);
    return marker != std::string::npos &&
           answer.find('\n', marker + kEndMarker.size()) != std::string::npos;
  };
  if (send(symbolizer, text.data(), text.size(), MSG_NOSIGNAL) < 0) {
    return "";
  }
  for (std::array<char, 4096> buffer{}; !is_complete();) {
    const ssize_t size = read(symbolizer, buffer.data(), buffer.size());
    if (size > 0) {
      answer.append(buffer.data(), size);
    } else if (size == 0 || errno != EINTR) {
      break;
    }
  }
  return answer;
}

/// Either path may be relative, so the shorter must be the end of the longer.
bool may_be_same_file(const std::filesystem::path& one, const std::filesystem::path& other) {
  const auto tail = [](const std::filesystem::path& path) {
    std::string text = "/" + path.lexically_normal().relative_path().native();
    while (text.starts_with("/../")) {
      text.erase(0, 3);
    }
    return text;
  };
  return tail(one).ends_with(tail(other)) || tail(other).ends_with(tail(one));
}

}  // namespace

void LineWatch::start(const StepMark& line, ImportWatch::Handler on_call) {
  line_ = line;
  modules_ = user_modules();
  calls_.start(modules_, is_libtorch_symbol, on_call);
}

bool LineWatch::has_arrived() {
  static thread_local bool was_under_line = false;
  CallStack stack;
  const std::scoped_lock lock(mutex_);
  const bool is_under_line =
      std::ranges::any_of(stack.addresses(), [&](const void* at) { return is_on_line(at); });
  return !std::exchange(was_under_line, is_under_line) && is_under_line;
}

bool LineWatch::is_on_line(const void* return_address) {
  const auto module = std::ranges::find_if(
      modules_, [&](const Module& candidate) { return candidate.contains(return_address); });
  if (module == modules_.end()) {
    return false;
  }
  const auto [known, is_new] = known_.try_emplace(return_address, false);
  if (!is_new) {
    return known->second;
  }
  if (!symbolizers_.contains(&*module)) {
    symbolizers_[&*module] = start_symbolizer(module->path);
  }
  std::istringstream places(places_of(
      symbolizers_[&*module], reinterpret_cast<uintptr_t>(return_address) - module->bias - 1));
  for (std::string place; !known->second && std::getline(places, place);) {
    const size_t colon = place.rfind(':');
    known->second = colon != std::string::npos &&
                    std::strtoul(&place[colon + 1], nullptr, 10) == line_.line &&
                    may_be_same_file(place.substr(0, colon), line_.name);
  }
  return known->second;
}

}  // namespace trainlint::probe
