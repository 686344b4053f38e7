#include "analyzer/project/installation.h"

#include <dlfcn.h>
#include <link.h>
#include <llvm/Support/FileSystem.h>

#include "analyzer/support/error.h"
#include "analyzer/support/paths.h"

namespace trainlint::project {
namespace {

std::string identity_of(const std::string& path) {
  llvm::sys::fs::file_status status;
  if (const std::error_code error = llvm::sys::fs::status(path, status)) {
    throw Error("cannot find {}: {}; link to trainlint instead of copying it, or install it again",
                path, error.message());
  }
  return fmt::format("{} {} {}", path, status.getSize(),
                     status.getLastModificationTime().time_since_epoch().count());
}

}  // namespace

Installation Installation::of_this_program() {
  return {paths::parent(paths::parent(llvm::sys::fs::getMainExecutable(nullptr, nullptr)))};
}

Installation Installation::of_this_plugin() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&identity_of), &library);
  return {paths::parent(paths::parent(paths::parent(paths::real(library.dli_fname))))};
}

Installation Installation::of_worker(const std::string& worker) {
  return {paths::parent(paths::parent(paths::parent(worker)))};
}

std::string Installation::build_identity() const { return identity_of(worker()); }

std::string identity_of_this_code() {
  Dl_info unused{};
  void* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&identity_of), &unused, &object, RTLD_DL_LINKMAP);
  // The main program has no name in the list of loaded objects.
  const std::string name = object != nullptr ? static_cast<link_map*>(object)->l_name : "";
  return identity_of(name.empty() ? "/proc/self/exe" : name);
}

}  // namespace trainlint::project
