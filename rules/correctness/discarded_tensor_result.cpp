#include "analyzer/analysis/facts/pointers.h"
#include "rules/fixes/syntax.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

bool is_discarded(const Operation& call) { return call.use == analysis::ResultUse::kDiscarded; }

/// Whether the call is made to see if it throws:
///     try { torch::linalg_cholesky(matrix); return true; } catch (...) { return false; }
bool is_trial(const Site& call) {
  const std::vector<const ir::Node*> path = fixes::path_to(call);
  if (path.size() < 3 || path.end()[-3]->kind != ir::Kind::kTry ||
      path.end()[-2] != path.end()[-3]->children.data())
    return false;
  const ir::Node& block = *path.end()[-2];
  return std::all_of(call.node + 1, &block.children.back() + 1, [](const ir::Node& later) {
    return (later.kind == ir::Kind::kReturn || later.kind == ir::Kind::kAssign) &&
           (later.children.empty() || later.children.back().kind == ir::Kind::kNumber);
  });
}

Silence judge(Reporter& reporter, const Operation& call) {
  const Facts& facts = reporter.facts();
  if (call.is_in_place) return "it works in place";
  if (call.site.node->has(ir::kMacro)) return "it is in a macro";
  if (call.op == nullptr || call.op->name.empty() || call.detail.is<analysis::Indexing>()) {
    return "the call is not known to be free of effects";
  }
  const bool downloads = call.kind == OpKind::kDownload || call.has(torch::kToHost);
  if (downloads && (call.kind != OpKind::kDownload || later_host_read(facts, call) == nullptr))
    return "it may be meant as a wait";
  if (uses_tensor_cores(call.layer()) || call.does(Work::kFactory)) {
    return "it may be meant as a warm-up or a benchmark";
  }
  if (call.layer() == LayerKind::kBatchNorm) return "it updates its statistics";
  if (is_trial(call.site)) return "it is tried to see whether it throws";
  const Operation& source = facts.operation(call.input.origin);
  if (source.does(Work::kFactory) && source.site.statement == call.site.statement) {
    return "it moves a tensor that was made for the purpose, to test or warm up the device";
  }
  reporter.report(
      call, 0,
      fmt::format("'{}' returns a new tensor and changes nothing, but its result is dropped",
                  call.name),
      fmt::format("keep the result: '{0} = {0}.{1}(...);'", object_name(call.site, "x"),
                  call.name));
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_operations(is_discarded, judge); }

}  // namespace

Rule discarded_tensor_result() {
  return {.name = "discarded-tensor-result",
          .level = Level::kError,
          .category = Category::kCorrectness,
          .roles = kAnywhere,
          .summary = "The result of an out-of-place tensor call is dropped",
          .check = check};
}

}  // namespace trainlint::rules
