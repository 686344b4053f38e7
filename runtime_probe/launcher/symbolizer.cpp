#include "runtime_probe/launcher/symbolizer.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "runtime_probe/error.h"
#include "runtime_probe/files.h"
#include "runtime_probe/text.h"

namespace trainlint::probe {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 7> kLibraryFolders = {
    "/usr/include/",   "/include/c++/",   "/include/ATen/", "/include/c10/",
    "/include/torch/", "/include/nvtx3/", "/lib/gcc/"};

bool is_library_header(std::string_view file) {
  return fs::path(file).filename() == "trainlint_remedies.h" ||
         std::ranges::any_of(kLibraryFolders, [&](std::string_view folder) {
           return file.find(folder) != std::string_view::npos;
         });
}

/// `place` is "FILE:LINE", perhaps followed by " (discriminator N)".
std::optional<Frame> user_frame(std::string_view place) {
  const size_t colon = place.rfind(':');
  if (colon == std::string_view::npos) {
    return std::nullopt;
  }
  Frame frame{.file = fs::path(place.substr(0, colon)).lexically_normal()};
  const std::string_view number = place.substr(colon + 1);
  std::from_chars(number.begin(), number.end(), frame.line);
  if (frame.line == 0 || is_library_header(frame.file)) {
    return std::nullopt;
  }
  return frame;
}

bool run_addr2line(const fs::path& binary, const fs::path& input, const fs::path& output) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, input.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::array<std::string, 3> words = {"addr2line", "-aie", binary};
  const std::array<char*, 4> arguments = {words[0].data(), words[1].data(), words[2].data()};
  pid_t pid = 0;
  // It inherits the launcher's blocked signals, so a second Ctrl-C does not cost the stacks.
  const int error = posix_spawnp(&pid, arguments[0], &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    throw Error("addr2line cannot be run, so the trace has no source lines; install binutils");
  }
  int status = 0;
  return waitpid(pid, &status, 0) == pid && status == 0;
}

}  // namespace

FramesByAddress symbolize(const fs::path& binary, const std::set<uint64_t>& addresses,
                          const fs::path& scratch) {
  const fs::path input = scratch / "addresses";
  const fs::path output = scratch / "lines";
  write_file(input, fmt::format("{:#x}\n", fmt::join(addresses, "\n")));
  if (!run_addr2line(binary, input, output)) {
    throw Error(fmt::format(
        "addr2line could not read '{}', so its source lines are missing; keep the file in place "
        "until the trace is written",
        binary.native()));
  }
  return parse_addr2line(read_file(output, "output of addr2line"));
}

FramesByAddress parse_addr2line(std::string_view output) {
  FramesByAddress frames;
  uint64_t address = 0;
  for (const std::string_view line : split_lines(output)) {
    if (line.starts_with("0x")) {
      std::from_chars(line.begin() + 2, line.end(), address, 16);
    } else if (auto frame = user_frame(line)) {
      frames[address].push_back(std::move(*frame));
    }
  }
  return frames;
}

}  // namespace trainlint::probe
