#include "analyzer/analysis/facts/data_flow.h"
#include "analyzer/analysis/facts/gradient_flow.h"
#include "analyzer/analysis/facts/precision.h"
#include "analyzer/ir/queries.h"
#include "rules/fixes/syntax.h"
#include "rules/fixes/waits.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

struct Explanation {
  std::string subject;
  std::string_view reason;
  std::string help;
};

bool is_summed(const Operation& wait) {
  return wait.site.statement != nullptr && wait.site.statement->name == "+=";
}

std::string help_for_value(const Operation& wait) {
  const std::string tensor = object_name(wait.site, "loss");
  if (is_summed(wait) || wait.kind == OpKind::kPrint) {
    return fmt::format(
        "add '{}' up on the GPU with 'trainlint::RunningSum', and read it once per epoch or every "
        "n steps",
        tensor);
  }
  return "log or check it only every n steps; to choose by it, stay on the GPU with 'torch::where'";
}

std::optional<Explanation> explain(const Operation& wait) {
  constexpr const char* kKeepShape =
      "keep the shape fixed and mask instead: 'torch::where(mask, x, 0)' or 'x * mask'";
  const std::string call = fmt::format("'{}'", wait.name);
  switch (wait.wait) {
    case Wait::kValue:
      if (wait.kind == OpKind::kPrint)
        return {{"printing a tensor", "", "print it only every n steps"}};
      if (wait.kind != OpKind::kClip) return {{call, "", help_for_value(wait)}};
      return {{call, ": it returns the norm as a double",
               "call 'trainlint::clip_grad_norm_' of the remedies header, which stays on the GPU"}};
    case Wait::kShape:
      if (wait.has(torch::kCountsClasses)) {
        return {{call, ": it has to find the largest label",
                 "give the count: 'torch::one_hot(labels, classes)'"}};
      }
      return {{call, ": the size of its result depends on the data",
               wait.op->wait.waiver.name.empty()
                   ? kKeepShape
                   : fmt::format("pass its '{}' if you know it", wait.op->wait.waiver.name)}};
    case Wait::kCheck:
      return {
          {call, ": it checks its input or its result on the host",
           wait.has(torch::kRejectsBf16)
               ? "use a form that leaves the check to you, such as 'torch::linalg_inv_ex', or move "
                 "it out of the step"
               : "call it outside the step if you can, or next to a wait that is needed anyway"}};
    case Wait::kInBackward:
      return {{fmt::format("the gradient of {}", call), ": it looks for zeros on the host",
               "for positive values, sum their logarithms instead"}};
    case Wait::kTensorArgument:
      return {
          {call, ": it reads back an argument that is a GPU tensor",
           "use an operator that takes a tensor there, such as 'torch::where' or 'index_select'"}};
    case Wait::kHostOperand:
      return {{call, ": a 0-dim CPU tensor is first copied to the GPU", "pass the plain number"}};
    case Wait::kMaskIndex:
      return {{"indexing by a mask", ": the number of selected elements is read back", kKeepShape}};
    case Wait::kHostIndex:
      return {{"indexing", ": an index or value on the host is first copied to the GPU",
               "keep the index on the GPU, and write numbers with 'index_fill_' or "
               "'x[i].fill_(value)'"}};
    case Wait::kScalarIndex:
      return {{"indexing by a 0-dim tensor", ": the index is read back",
               "select on the GPU: 'x.index_select(0, index.view({1}))'"}};
    default:
      return std::nullopt;  // uploads and explicit synchronization have their own rules
  }
}

/// One index tensor that several statements use, or else the statement.
Site cause_of(const Facts& facts, const Operation& wait) {
  const bool has_index =
      (wait.wait == Wait::kHostIndex || wait.wait == Wait::kMaskIndex) && wait.tensor_count > 1;
  for (const analysis::OpId id :
       has_index ? llvm::ArrayRef(wait.operands) : llvm::ArrayRef<analysis::OpId>()) {
    const analysis::Tensor& index = facts.operation(id).result;
    const bool is_at_fault = wait.wait == Wait::kHostIndex ? index.device == torch::Device::kCpu
                                                           : index.dtype == torch::Dtype::kBool;
    if (id != wait.input.origin && is_at_fault) return facts.operation(id).site;
  }
  return fixes::moved_to(wait.site,
                         wait.site.statement != nullptr ? *wait.site.statement : *wait.site.node);
}

/// Whether a loop within the step ends by the value, as a line search does.
bool ends_search(const Facts& facts, const BatchLoop& step, const Operation& wait) {
  const analysis::Scope& inner = facts.scope(facts.loop_around(wait.scope));
  const ir::Node* loop = inner.site.node;
  if (facts.loop_around(wait.scope) <= step.scope || loop == nullptr ||
      loop->kind != ir::Kind::kLoop)
    return false;
  const auto leaves = [](const ir::Node& node) { return node.kind == ir::Kind::kBreak; };
  return wait.site.statement == loop->children.data() ||
         ir::contains(*loop, [&](const ir::Node& node) {
           return node.kind == ir::Kind::kIf && node.children.data() == wait.site.statement &&
                  ir::contains(node.children[1], leaves);
         });
}

bool may_wait(const Operation& call) {
  return call.wait != Wait::kNone || call.has(torch::kReadsElement | torch::kToHost);
}

Silence judge(Reporter& reporter, const BatchLoop& step, const Operation& wait, bool is_size) {
  const Facts& facts = reporter.facts();
  if (wait.wait == Wait::kNone) return "the tensor is on the CPU, or the copy does not block";
  const std::optional<Explanation> why = explain(wait);
  if (!why) return "uploads and explicit waits have their own rules, and unseen waits have none";
  if (!facts.run().may_be_on_gpu(wait.input)) return kOnCpu;
  if (!facts.runs_on_every_pass(wait, step.scope)) return kNotEveryPass;
  if (facts.is_in_dataset(wait)) return "it is in a dataset, which a loader's workers may run";
  if (facts.is_per_element(wait)) return "it reads one element per pass, which is another rule's";
  if (is_overflow_check(step, wait)) return "it is a loss scaler's check for overflow";
  Finding& finding = reporter.report(
      wait, step.scope,
      fmt::format("{} makes the host wait for the GPU on every step{}", why->subject, why->reason),
      why->help);
  if (wait.site.node != nullptr) finding.cause = position_of(cause_of(facts, wait));
  const bool is_value =
      wait.wait == Wait::kValue && wait.kind != OpKind::kPrint && !is_summed(wait);
  if (is_value && (reads_decision(facts, wait) || ends_search(facts, step, wait))) {
    finding.level = Level::kAdvice;
    finding.help =
        "the host needs this value, so read all that it needs in one copy; a small model may be "
        "faster on the CPU";
    return kReported;
  }
  if (is_value && is_size) {
    finding.level = Level::kAdvice;
    finding.help =
        "the host needs this value as a size; to do without it, take a fixed bound and mask the "
        "rest";
    return kReported;
  }
  reporter.fix(fixes::avoid_wait, step, wait);
  return kReported;
}

void check(Reporter& reporter) {
  const llvm::DenseSet<analysis::OpId> sizes = reads_of_sizes(reporter.facts());
  reporter.judge_operations_in_loops(
      may_wait, [&](Reporter& same, const BatchLoop& step, const Operation& wait) {
        return judge(same, step, wait, sizes.contains(wait.result.origin));
      });
}

}  // namespace

Rule sync_in_step() {
  return {.name = "sync-in-step",
          .level = Level::kWarning,
          .category = Category::kWaits,
          .roles = kTraining,
          .fix = FixKind::kUnsafe,
          .summary = "The host waits for the GPU on every training step",
          .check = check};
}

}  // namespace trainlint::rules
