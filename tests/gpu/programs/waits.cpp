// Which calls make the host wait. tests/analysis/waits-table.test checks these claims against the
// linter, and tests/gpu/waits.py against a GPU.

#include <c10/cuda/CUDAFunctions.h>
#include <torch/torch.h>

#include <iostream>
#include <string>

namespace {

namespace F = torch::nn::functional;

int wrong = 0;

void watch(bool is_on) {
  c10::cuda::warning_state().set_sync_debug_mode(is_on ? c10::cuda::SyncDebugMode::L_ERROR
                                                       : c10::cuda::SyncDebugMode::L_DISABLED);
}

/// The debug mode does not see a wait inside Thrust. A download arrives only when the GPU gets to
/// it.
template <typename Call>
bool drains_queue(const Call& call) {
  const auto large = torch::ones({8192, 8192}, torch::kCUDA);
  const auto arrived = torch::zeros({}).pin_memory();
  call();  // Loading its kernels may wait too.
  arrived.copy_(large.mm(large).mm(large)[0][0], /*non_blocking=*/true);
  call();
  return arrived.item<float>() != 0;
}

template <typename Call>
void expect(bool should_wait, const char* code, const Call& call) {
  std::string error;
  watch(true);
  try {
    call();
  } catch (const c10::Error& thrown) {
    error = thrown.what_without_backtrace();
  }
  watch(false);
  const bool waited = error.find("synchronizing CUDA operation") != std::string::npos ||
                      (should_wait && error.empty() && drains_queue(call));
  if (waited == should_wait && (waited || error.empty())) return;
  std::cout << (waited ? "waits: " : "does not wait: ") << code << ' ' << error << '\n';
  ++wrong;
}

}  // namespace

#define WAITS(...) expect(true, #__VA_ARGS__, [&] { (void)(__VA_ARGS__); })
#define NO_WAIT(...) expect(false, #__VA_ARGS__, [&] { (void)(__VA_ARGS__); })

int main() {
  const auto integers = torch::device(torch::kCUDA).dtype(torch::kLong);
  const auto w = torch::rand({8, 8}, torch::device(torch::kCUDA).requires_grad(true));
  const auto square = torch::eye(8, torch::kCUDA) * 2;
  const auto idx = torch::arange(8, integers);
  const auto one = torch::ones({}, integers);
  // The linter looks for waits in a training loop.
  for (int step = 0; step < 1; ++step) {
    auto x = torch::rand({8, 8}, torch::kCUDA);
    const auto mask = x > 0.5;
    w.sum().backward();
    // clang-format off
    WAITS(x.index_put_({1, 2}, 1.f));
    WAITS(x.index_put_({idx}, 0.f));
    WAITS(x[one]);
    WAITS(x.index({torch::tensor({1, 2})}));
    WAITS(x.index({mask}));
    WAITS(x.cpu());
    WAITS(x.sum().item<float>());
    WAITS(x.sum().is_nonzero());
    WAITS(x.equal(square));
    WAITS(x.allclose(x));
    WAITS(at::_unique(x));
    WAITS(at::_unique2(x));
    WAITS(at::unique_consecutive(x));
    WAITS(at::unique_dim(x, 0));
    WAITS(at::unique_dim_consecutive(x, 0));
    WAITS(x.nonzero());
    WAITS(x.nonzero_numpy());
    WAITS(x.argwhere());
    WAITS(torch::where(mask));
    WAITS(torch::where(mask, x, torch::tensor(0.f)));
    WAITS(x.masked_select(mask));
    WAITS(idx.bincount());
    WAITS(x.histc(4));
    WAITS(torch::combinations(x[0]));
    WAITS(x.to_sparse());
    WAITS(torch::one_hot(idx));
    WAITS(torch::repeat_interleave(x, idx, 0));
    WAITS(x.masked_fill(mask, x[0][0]));
    WAITS(x.index_fill(0, idx, x[0][0]));
    WAITS(x.narrow(0, one, 1));
    WAITS(torch::ctc_loss(x.view({8, 2, 4}), idx.slice(0, 0, 2).view({2, 1}) + 1, {8, 8}, {1, 1}));
    WAITS(F::cross_entropy(x, idx, F::CrossEntropyFuncOptions().weight(x[0]).label_smoothing(0.1)));
    WAITS(torch::nn::utils::rnn::pack_padded_sequence(x.view({8, 2, 4}), torch::tensor({5, 8}), false, false));
    WAITS(w.prod().backward());
    WAITS(w.cumprod(1).sum().backward());
    WAITS(x.corrcoef());
    WAITS(x.cov());
    WAITS(square.inverse());
    WAITS(square.pinverse());
    WAITS(square.svd());
    WAITS(square.matrix_exp());
    WAITS(square.matrix_power(-1));
    WAITS(at::linalg_cholesky(square));
    WAITS(at::linalg_cond(square));
    WAITS(at::linalg_eig(square));
    WAITS(at::linalg_eigh(square));
    WAITS(at::linalg_eigvals(square));
    WAITS(at::linalg_eigvalsh(square));
    WAITS(at::linalg_inv(square));
    WAITS(at::linalg_lstsq(square, x));
    WAITS(at::linalg_lu_factor(square));
    WAITS(at::linalg_matrix_exp(square));
    WAITS(at::linalg_matrix_power(square, -1));
    WAITS(at::linalg_matrix_rank(square));
    WAITS(at::linalg_pinv(square));
    WAITS(at::linalg_solve(square, x));
    WAITS(at::linalg_svd(square));
    WAITS(at::linalg_svdvals(square));

    NO_WAIT(x[1][2] = 1.f);
    NO_WAIT(x.index_put_({mask}, 0.f));
    NO_WAIT(x.index({idx}));
    NO_WAIT(x.to(torch::kCPU, true));
    NO_WAIT(torch::one_hot(idx, 8));
    NO_WAIT(torch::where(mask, x, x));
    NO_WAIT(torch::max(x, torch::tensor(0.f)));
    NO_WAIT(x.masked_fill(mask, 0));
    NO_WAIT(x.histc(4, 0, 1));
    NO_WAIT(torch::repeat_interleave(x, 2, 0));
    NO_WAIT(torch::multinomial(x + 1, 1));
    NO_WAIT(at::normal(x, 1.0));
    NO_WAIT(F::cross_entropy(x, idx));
    NO_WAIT(x.prod());
    NO_WAIT(x.median());
    NO_WAIT(x.topk(2));
    NO_WAIT(x.sort());
    NO_WAIT(square.matrix_power(2));
    NO_WAIT(at::linalg_det(square));
    NO_WAIT(at::linalg_inv_ex(square));
    NO_WAIT(w.max().backward());
    // clang-format on
  }
  std::cout << wrong << " claims are wrong\n";
  return wrong == 0 ? 0 : 1;
}
