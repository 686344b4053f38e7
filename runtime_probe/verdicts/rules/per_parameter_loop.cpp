#include <fmt/format.h>

#include "runtime_probe/verdicts/rules/rules.h"

namespace trainlint::probe {

Judgement judge_per_parameter_loop(const Case& at) {
  std::vector<const Call*> calls = at.caused();
  std::erase_if(calls, [](const Call* call) { return call->in_backward; });
  if (calls.empty()) {
    return at.without_launches();
  }
  return confirmed(fmt::format("the loop makes {}", at.describe_launches(calls)),
                   saving_by_fusing(at.analysis(), calls));
}

}  // namespace trainlint::probe
