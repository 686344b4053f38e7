// The host follows a GPU tensor's pointer. Each attempt runs in a process of its own.

#include <sys/wait.h>
#include <unistd.h>

#include "harm.h"

namespace {

constexpr int kNoGpu = 77;

int read_element(bool mended) {
  if (!torch::cuda::is_available()) return kNoGpu;
  const torch::Tensor scores = torch::ones({16}, torch::kCUDA);
  const torch::Tensor host = scores.cpu();
  if (mended) return host.data_ptr<float>()[1] == 1 ? 0 : 1;
  return scores.data_ptr<float>()[1] == 1 ? 0 : 1;
}

int status_of(bool mended) {
  if (fork() == 0) _exit(read_element(mended));
  int status = 0;
  wait(&status);
  return status;
}

}  // namespace

int main() {
  const int faulty = status_of(/*mended=*/false);
  const int mended = status_of(/*mended=*/true);
  if (WEXITSTATUS(mended) == kNoGpu) return kNoGpu;
  print("ended by signal", WTERMSIG(faulty), WTERMSIG(mended));
  return WIFSIGNALED(faulty) && mended == 0 ? 0 : 1;
}
