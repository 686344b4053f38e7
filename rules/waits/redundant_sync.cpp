#include "analyzer/analysis/facts/timers.h"
#include "analyzer/ir/queries.h"
#include "rules/fixes/hazards.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using namespace fixes;

void require_unneeded(const Facts& facts, const Operation& wait) {
  const auto step =
      std::ranges::find(facts.batch_loops(), facts.step_around(wait.scope), &BatchLoop::scope);
  if (step == facts.batch_loops().end() || is_needed_wait(facts, *step, wait)) {
    withhold("the call also runs where it may be needed", wait.site);
  }
  if (!step->is_seen) withhold("the step's caller may rely on the wait", wait.site);
  for (const analysis::Duration& duration : llvm::drop_begin(facts.run().durations)) {
    const analysis::Reading& stop = facts.run().readings[duration.stop];
    const analysis::Reading& start = facts.run().readings[duration.start];
    const bool starts_idle = start.queue.wait_op == wait.result.origin && !start.queue.is_pending();
    if (stop.queue.wait_op == wait.result.origin || starts_idle) {
      withhold("a timer relies on the wait", stop.site);
    }
  }
  bool is_copying = false;
  for (const Operation* upload : step->all(OpKind::kUpload))
    is_copying |= upload->wait == Wait::kNone;
  for (const Operation* other : step->operations) {
    const bool fills_buffer = other->result.device == torch::Device::kCpu &&
                              (other->is_in_place || other->has(torch::kUninitialized));
    if (is_copying && fills_buffer) {
      withhold("the host fills a buffer that an upload may still be reading", other->site);
    }
  }
}

void remove_wait(Editor& editor, const Operation& wait) {
  editor.describe("Remove the wait", Changes::kNothing);
  const Site& site = wait.site;
  const bool has_effects = llvm::any_of(site.node->children, [](const ir::Node& operand) {
    return ir::contains(operand, [](const ir::Node& node) {
      return !node.signature.empty() || node.kind == ir::Kind::kAssign || node.name == "++" ||
             node.name == "--";
    });
  });
  if (!site.node->has(ir::kDiscarded) || has_effects)
    withhold("the statement does more than wait", site);
  for (const Operation& same : editor.facts().run().operations) {
    if (same.site.node != site.node) continue;
    require_unneeded(editor.facts(), same);
    require_no_hidden_code(editor,
                           editor.facts().scope(editor.facts().step_around(same.scope)).site);
  }
  require_no_hidden_code(editor, site);
  editor.remove(editor.statement_of(site));
}

Silence judge(Reporter& reporter, const BatchLoop& step, const Operation& wait) {
  const Facts& facts = reporter.facts();
  if (wait.detail.or_default<analysis::ExplicitWait>().is_for_event) return "it waits for an event";
  if (!facts.runs_on_every_pass(wait, step.scope)) return kNotEveryPass;
  if (is_needed_wait(facts, step, wait))
    return "a timer, a read-back or another stream may need it";
  reporter.report(wait, step.scope,
                  "the host waits for the GPU here on every step, and nothing needs it to",
                  "remove the call: work on one stream already runs in order");
  reporter.fix(remove_wait, wait);
  return kReported;
}

void check(Reporter& reporter) {
  reporter.judge_operations_in_loops(is_a<OpKind::kSynchronize>, judge);
}

}  // namespace

Rule redundant_sync() {
  return {.name = "redundant-sync",
          .level = Level::kWarning,
          .category = Category::kWaits,
          .roles = kTraining,
          .fix = FixKind::kUnsafe,
          .summary = "An explicit synchronize runs on every step",
          .check = check};
}

}  // namespace trainlint::rules
