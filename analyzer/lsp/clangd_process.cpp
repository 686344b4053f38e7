#include "analyzer/lsp/clangd_process.h"

#include <fcntl.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/FileSystem.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "analyzer/plugin/handover.h"
#include "analyzer/support/error.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/spawn.h"
#include "analyzer/support/subprocess.h"

namespace trainlint::lsp {
namespace {

/// Passes this program by, since it may be installed under clangd's name.
bool is_other_program(const std::string& path) {
  return llvm::sys::fs::can_execute(path) && !llvm::sys::fs::equivalent(path, "/proc/self/exe");
}

std::string search_path(const std::string& name) {
  const std::string folders = environment_variable("PATH");
  for (const llvm::StringRef folder : llvm::split(folders, ':')) {
    std::string path = fmt::format("{}/{}", folder.str(), name);
    if (folder.starts_with("/") && is_other_program(path)) return path;
  }
  return {};
}

/// The file of the shared Clang that a program loads, as the dynamic loader tells it.
std::string shared_clang_of(const std::string& program) {
  const std::string listing = run_process({program, "--version"}, "", std::chrono::seconds(30),
                                          {"LD_TRACE_LOADED_OBJECTS=1"})
                                  .output;
  for (const llvm::StringRef line : llvm::split(listing, '\n')) {
    const auto [name, file] = line.trim().split(" => ");
    if (name.starts_with("libclang-cpp.so")) return paths::real(file.rsplit(" (").first.str());
  }
  return {};
}

}  // namespace

std::string find_clangd(const std::string& name) {
  if (!name.empty()) {
    std::string path = name.find('/') == std::string::npos ? search_path(name) : name;
    if (!is_other_program(path)) throw Error("cannot find a clangd program at '{}'", name);
    return path;
  }
  constexpr int kOldest = 14;
  constexpr int kNewest = LLVM_VERSION_MAJOR + 10;
  std::string path = search_path("clangd");
  if (path.empty()) path = search_path(fmt::format("clangd-{}", LLVM_VERSION_MAJOR));
  for (int version = kNewest; path.empty() && version >= kOldest; --version) {
    path = search_path(fmt::format("clangd-{}", version));
  }
  if (path.empty()) throw Error("there is no clangd on PATH; install it, or give --clangd=PROGRAM");
  return path;
}

std::string why_no_plugin(const std::string& clangd, const project::Installation& installation) {
  if (!paths::is_file(installation.clangd_plugin()))
    return installation.clangd_plugin() + " is missing";
  // Two copies of Clang in one process end it as it starts.
  const std::string own = shared_clang_of(installation.worker());
  if (!own.empty() && own == shared_clang_of(clangd)) return {};
  return fmt::format("it does not use trainlint's shared Clang {}", LLVM_VERSION_MAJOR);
}

void preload_plugin(const project::Installation& installation, const std::string& socket_name) {
  std::string plugin = installation.clangd_plugin();
  // LD_PRELOAD has no way to quote its separators.
  if (plugin.find_first_of(" :") != std::string::npos) {
    plugin = fmt::format("/proc/self/fd/{}", open(plugin.c_str(), O_RDONLY));
  }
  const std::string preload = plugin + ":" + environment_variable("LD_PRELOAD");
  setenv("LD_PRELOAD", preload.c_str(), /*overwrite=*/1);
  setenv(plugin::kSocketVariable, socket_name.c_str(), /*overwrite=*/1);
}

ClangdProcess::ClangdProcess(const std::vector<std::string>& command) {
  std::array<int, 2> input{};
  std::array<int, 2> output{};
  if (pipe2(input.data(), O_CLOEXEC) != 0 || pipe2(output.data(), O_CLOEXEC) != 0) {
    throw Error("cannot start {}: {}", command.front(), llvm::sys::StrError());
  }
  const int error =
      spawn(command, own_environment(), {.input = input[0], .output = output[1]}, process_);
  close(input[0]);
  close(output[1]);
  stream_.emplace(output[0], input[1]);
  if (error != 0) throw Error("cannot start {}: {}", command.front(), llvm::sys::StrError(error));
}

int ClangdProcess::wait() const {
  constexpr int kSignalBase = 128;
  int status = 0;
  llvm::sys::RetryAfterSignal(-1, waitpid, process_, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : kSignalBase + WTERMSIG(status);
}

}  // namespace trainlint::lsp
