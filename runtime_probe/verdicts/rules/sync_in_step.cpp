#include <array>

#include "runtime_probe/verdicts/rules/rules.h"
#include "runtime_probe/verdicts/uploads.h"
#include "runtime_probe/verdicts/waiting.h"

namespace trainlint::probe {
namespace {

constexpr auto kMayWait = std::to_array<std::string_view>({"item",
                                                           "_local_scalar",
                                                           "is_nonzero",
                                                           "to_",
                                                           "_to_copy",
                                                           "copy_",
                                                           "fill_",
                                                           "print",
                                                           "operator<<",
                                                           "nonzero",
                                                           "argwhere",
                                                           "where",
                                                           "masked_select",
                                                           "index",
                                                           "unique",
                                                           "_unique",
                                                           "bincount",
                                                           "histc",
                                                           "repeat_interleave",
                                                           "one_hot",
                                                           "equal",
                                                           "allclose",
                                                           "normal",
                                                           "cov",
                                                           "matrix_exp",
                                                           "linalg_",
                                                           "inverse",
                                                           "pinverse",
                                                           "cholesky",
                                                           "svd"});

std::vector<Wait> own_waits(const Case& at, std::vector<Wait> waits) {
  // A tensor handed to a logging library is read in that library's headers.
  const bool direct = at.called(kMayWait);
  std::erase_if(waits, [&](const Wait& wait) {
    const Stack& stack = at.run().stack(wait.first->stack);
    const bool here = direct ? at.statement().ends(stack) : at.statement().is_on(stack);
    const bool moves_input = wait.kind == WaitKind::kUpload && calls_one_of(stack, kMoves);
    return !here || moves_input;
  });
  return waits;
}

}  // namespace

std::vector<Wait> sync_in_step_waits(const Case& at) { return own_waits(at, at.analysis().waits); }

Judgement judge_sync_in_step(const Case& at) {
  const std::vector<Wait> waits = sync_in_step_waits(at);
  if (waits.empty()) {
    if (!own_waits(at, find_waits(at.run(), at.run().calls())).empty()) {
      return waited_at_other_times();
    }
    if (at.called(kMayWait)) {
      return {Verdict::kRefuted,
              "the call ran and never waited for the GPU, as when its tensor is on the CPU"};
    }
    return at.unseen();
  }
  return judge_waits(at, waits);
}

}  // namespace trainlint::probe
