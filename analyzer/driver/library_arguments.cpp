#include "analyzer/driver/library_arguments.h"

#include <llvm/ADT/StringExtras.h>

#include "analyzer/project/libtorch.h"
#include "analyzer/project/source_tree.h"
#include "analyzer/support/subprocess.h"

namespace trainlint::driver {

LibraryArguments::LibraryArguments(const project::Installation& installation)
    : own_headers_(installation.headers()), cuda_headers_(project::find_cuda_headers()) {}

std::vector<std::string> LibraryArguments::shared(const std::string& libtorch) {
  // They come last, because a conda prefix also holds fmt, abseil and protobuf.
  return {"-idirafter", libtorch + project::kTorchApiFolder, "-idirafter", libtorch,
          "-DC10_CUDA_NO_CMAKE_CONFIGURE_FILE"};
}

std::vector<std::string> LibraryArguments::for_unit(const project::UnitPlan& unit) const {
  std::vector<std::string> arguments = shared(unit.libtorch);
  const auto add_folder = [&](const char* option, const std::string& folder) {
    arguments.insert(arguments.end(), {option, folder});
  };
  if (!cuda_headers_.empty()) {
    add_folder("-idirafter", cuda_headers_);
    add_folder("-idirafter", cuda_headers_ + "/cccl");
  }
  add_folder("-idirafter", own_headers_ + "/cuda");
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
    const std::string folders = environment_variable(variable);
    for (const llvm::StringRef folder : llvm::split(folders, ':')) {
      if (folder.starts_with("/")) add_folder("-idirafter", folder.str());
    }
  }
  if (project::is_cuda_file(unit.path)) {
    arguments.insert(arguments.end(), {"-include", own_headers_ + "/cuda_language.h"});
  }
  return arguments;
}

std::string LibraryArguments::prefix_header(const project::UnitPlan& unit) const {
  return own_headers_ + (unit.uses_torch ? "/torch_prefix.h" : "/standard_prefix.h");
}

}  // namespace trainlint::driver
