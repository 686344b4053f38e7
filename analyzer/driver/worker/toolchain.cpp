#include "analyzer/driver/worker/toolchain.h"

#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>

#include "analyzer/project/installation.h"
#include "analyzer/support/paths.h"

namespace trainlint::driver {
namespace {

using FileSystem = llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>;

std::unique_ptr<clang::CompilerInvocation> run_driver(const project::Installation& installation,
                                                      const std::vector<std::string>& arguments,
                                                      const FileSystem& file_system) {
  const std::string program = paths::join(installation.prefix, TRAINLINT_CLANG_PROGRAM);
  const std::string resources = paths::join(installation.prefix, TRAINLINT_CLANG_RESOURCE_DIR);
  std::vector<const char*> pointers{program.c_str(), "--driver-mode=g++", "--no-default-config",
                                    "-resource-dir", resources.c_str(),   "-fsyntax-only"};
  for (const std::string& argument : arguments) pointers.push_back(argument.c_str());
  return clang::createInvocation(pointers, {.VFS = file_system, .RecoverOnError = true});
}

std::vector<std::string> plain_arguments() { return {"-x", "c++", "-"}; }

/// <source_location> came with libstdc++ 11, the first with enough of C++20 for LibTorch.
std::string cxx20_folder(const clang::CompilerInvocation* invocation,
                         const FileSystem& file_system) {
  if (invocation == nullptr) return {};
  for (const auto& folder : invocation->getHeaderSearchOpts().UserEntries) {
    if (file_system->exists(folder.Path + "/source_location")) return folder.Path;
  }
  return {};
}

}  // namespace

std::unique_ptr<clang::CompilerInvocation> invocation_for(const std::vector<std::string>& arguments,
                                                          const FileSystem& file_system) {
  const auto installation =
      project::Installation::of_worker(llvm::sys::fs::getMainExecutable(nullptr, nullptr));
  const std::string bundled = installation.standard_headers();
  std::vector<std::string> all;
  const auto host_has_them = [&] {
    const auto plain = run_driver(installation, plain_arguments(), file_system);
    return !cxx20_folder(plain.get(), file_system).empty();
  };
  if (paths::is_folder(bundled) && !host_has_them()) {
    // The host's C headers, if it has any, stay first: its other libraries were made for them.
    all = {"-stdlib++-isystem", bundled + "/c++", "-idirafter", bundled + "/c"};
  }
  llvm::append_range(all, arguments);
  return run_driver(installation, all, file_system);
}

std::string standard_library_folder() {
  const FileSystem disk = llvm::vfs::getRealFileSystem();
  const std::string folder = cxx20_folder(invocation_for(plain_arguments(), disk).get(), disk);
  return folder.empty() ? "" : paths::real(folder);
}

}  // namespace trainlint::driver
