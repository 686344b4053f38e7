#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "analyzer/lsp/stream.h"
#include "analyzer/project/installation.h"

namespace trainlint::lsp {

/// The program of that name or path; with no name, the clangd on PATH. Throws Error.
std::string find_clangd(const std::string& name);

/// Why `clangd` cannot take the plugin; empty if it can.
std::string why_no_plugin(const std::string& clangd, const project::Installation& installation);

/// Makes the next program that this process starts load the plugin.
void preload_plugin(const project::Installation& installation, const std::string& socket_name);

class ClangdProcess {
 public:
  /// Throws Error.
  explicit ClangdProcess(const std::vector<std::string>& command);
  Stream& stream() { return *stream_; }
  /// Waits for it to end, and returns the exit code that a shell would give.
  [[nodiscard]] int wait() const;

 private:
  pid_t process_ = -1;
  std::optional<Stream> stream_;
};

}  // namespace trainlint::lsp
