#pragma once

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "analyzer/driver/protocol.h"
#include "analyzer/driver/worker/project_files.h"

namespace trainlint::driver {

/// The disk as Clang sees it: with unsaved buffers, decoded text and mended includes, and without
/// another LibTorch's headers. It notes every question that Clang asks.
class JobFileSystem : public llvm::vfs::ProxyFileSystem {
 public:
  JobFileSystem(const Job& job, ProjectFiles& project_files);

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override;
  bool exists(const llvm::Twine& path) override { return static_cast<bool>(status(path)); }
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override;
  llvm::vfs::directory_iterator dir_begin(const llvm::Twine& path, std::error_code& error) override;

  Dependencies take_dependencies() { return std::move(dependencies_); }

 private:
  [[nodiscard]] bool is_hidden(const std::string& path) const;
  llvm::ErrorOr<llvm::vfs::Status> status_on_disk(const std::string& path);
  llvm::ErrorOr<std::string> project_text(const std::string& path);
  void note(Question question, const std::string& path, std::optional<uint64_t> known = {});

  const Job& job_;
  ProjectFiles& project_files_;
  Dependencies dependencies_;
  llvm::StringSet<> noted_;
};

}  // namespace trainlint::driver
