#pragma once

#include <clang/Frontend/CompilerInvocation.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <memory>
#include <string>
#include <vector>

namespace trainlint::driver {

/// What Clang's driver makes of `arguments`, with the host's standard headers or, if it has none
/// for C++20, those that a portable package brings. Null if it rejects them.
std::unique_ptr<clang::CompilerInvocation> invocation_for(
    const std::vector<std::string>& arguments,
    const llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>& file_system);

/// The folder of the C++20 standard headers that those invocations use; empty if there are none.
std::string standard_library_folder();

}  // namespace trainlint::driver
