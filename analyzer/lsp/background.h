#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

#include "analyzer/lsp/stream.h"

namespace trainlint::lsp {

/// Runs a task in a copy of this process, which must have one thread. The task sees the documents
/// as they are now, and can neither stall nor crash the editor's session.
class Background {
 public:
  explicit Background(const std::function<std::string()>& task);
  /// Ends the task if it is still running.
  ~Background();
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;

  void add_events(std::vector<pollfd>& events) const { output_->add_events(events); }
  /// What the task returned, once it has ended. That is empty or cut short if it crashed.
  std::optional<std::string> result();

 private:
  pid_t process_ = -1;
  std::optional<Stream> output_;
};

}  // namespace trainlint::lsp
