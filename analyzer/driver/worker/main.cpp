// Runs one job from standard input. Clang lives in this program alone, so that no file can crash,
// hang or exhaust trainlint or the editor that hosts it.

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <new>

#include "analyzer/driver/worker/compile.h"
#include "analyzer/driver/worker/toolchain.h"
#include "analyzer/support/archive.h"
#include "analyzer/support/isolation.h"
#include "analyzer/support/parallel.h"

namespace trainlint::driver {
namespace {

void confine(const Limits& limits) {
  // The large stack counts as data, though little of it is ever touched.
  lower_limit(RLIMIT_DATA, (limits.mebibytes * kMebibyte) + kLargeStackBytes);
  lower_limit(RLIMIT_CPU, limits.seconds);
  lower_limit(RLIMIT_CORE, 0);
  std::set_new_handler([] { _exit(kOutOfMemory); });
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { _exit(kOutOfMemory); });
  // "#pragma clang module build" would write a temporary file.
  setenv("TMPDIR", "/dev/null", /*overwrite=*/1);
  // The driver passes on these folders itself, and so has them in its cache keys.
  unsetenv("CPATH");
  unsetenv("CPLUS_INCLUDE_PATH");
}

int run() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const auto input = llvm::MemoryBuffer::getSTDIN();
  const auto job = input ? archive::unpack<Job>((*input)->getBuffer()) : std::nullopt;
  if (!job) {
    llvm::errs() << "This program is a part of trainlint and is not run by hand.\n";
    return EXIT_FAILURE;
  }
  confine(job->limits);
  run_on_large_stack([&] {
    llvm::outs() << archive::pack(compile(*job));
    llvm::outs().flush();
    _exit(EXIT_SUCCESS);  // Tearing Clang down would only take time.
  });
  return EXIT_FAILURE;
}

}  // namespace
}  // namespace trainlint::driver

int main(int argc, char** argv) {
  // For 'trainlint doctor'.
  if (argc == 2 && llvm::StringRef(argv[1]) == "--print-standard-library") {
    llvm::outs() << trainlint::driver::standard_library_folder();
    return EXIT_SUCCESS;
  }
  return trainlint::driver::run();
}
