#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "runtime_probe/analysis/kernels.h"
#include "runtime_probe/verdicts/rules/rules.h"

namespace trainlint::probe {
namespace {

/// Adds the calls' stacks up to the first matmul's.
template <typename Calls>
void add_up_to_product(const Run& run, Calls calls, std::set<uint32_t>& stacks) {
  constexpr size_t kMostOps = 12;  // A scale, a mask, dropout, and copies of the operands.
  for (const Call& call : calls | std::views::take(kMostOps)) {
    if (call.part == Part::kForward && call.stack != 0) {
      stacks.insert(call.stack);
    }
    if (kernels::is_matmul(run.kernel_name(call))) {
      return;
    }
  }
}

}  // namespace

Judgement judge_hand_written_attention(const Case& at) {
  const Run& run = at.run();
  const std::span<const Call> all = run.calls();
  std::set<uint32_t> stacks;
  for (const Call* call : at.launches()) {
    if (kernels::is_softmax(run.kernel_name(*call))) {
      add_up_to_product(run, all.first(call - all.data()) | std::views::reverse, stacks);
      add_up_to_product(run, all.subspan(call - all.data()), stacks);
    }
  }
  if (stacks.empty()) {
    return at.launches().empty()
               ? at.without_launches()
               : Judgement{Verdict::kInconclusive, "the line ran no kernel known as a softmax"};
  }
  std::vector<const Call*> calls;
  for (const Call& call : run.timed().calls) {
    if (stacks.contains(call.line())) {
      calls.push_back(&call);
    }
  }
  return confirmed(
      fmt::format("the two products, what lies between them and their gradients make {}",
                  at.describe_launches(calls)),
      saving_by_fused_attention(at.analysis(), calls));
}

}  // namespace trainlint::probe
