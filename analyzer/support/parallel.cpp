#include "analyzer/support/parallel.h"

#include <llvm/Support/Threading.h>
#include <llvm/Support/thread.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <vector>

namespace trainlint {

unsigned available_cores() { return llvm::hardware_concurrency().compute_thread_count(); }

void run_on_large_stack(const std::function<void()>& task) {
  parallel_for(1, 1, [&](size_t) { task(); });
}

void parallel_for(size_t count, unsigned threads, const std::function<void(size_t)>& task) {
  std::atomic<size_t> next = 0;
  std::vector<std::exception_ptr> errors(std::min<size_t>(count, std::max(threads, 1U)));
  std::vector<llvm::thread> pool;
  pool.reserve(errors.size());
  for (std::exception_ptr& error : errors) {
    pool.emplace_back(std::optional(kLargeStackBytes), [&] {
      try {
        for (size_t index = next++; index < count; index = next++) task(index);
      } catch (...) {
        error = std::current_exception();
        next = count;
      }
    });
  }
  for (llvm::thread& thread : pool) thread.join();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace trainlint
