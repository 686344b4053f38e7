#include "analyzer/analysis/facts/timers.h"
#include "analyzer/ir/queries.h"
#include "rules/fixes/hazards.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using namespace fixes;

constexpr const char* kSynchronize = "trainlint::synchronize();";

bool is_pending_at(const Facts& facts, const analysis::TimerEnd& end) {
  return llvm::any_of(facts.run().readings, [&](const analysis::Reading& reading) {
    return reading.tick == end.tick && (reading.queue.is_pending() || reading.is_from_earlier_pass);
  });
}

void synchronize_timer(Editor& editor, const analysis::Timer& timer) {
  const Facts& facts = editor.facts();
  editor.describe("Wait for the GPU before the clock is read", Changes::kNothing);
  // Waiting throws while a CUDA graph is captured, which takes a stream of one's own.
  if (facts.run().uses_streams) editor.mark_unsafe();
  editor.include(kRemediesHeader);
  const bool starts_busy = timer.shows_earlier_work || is_pending_at(facts, timer.start);
  if (!timer.stops_early) {
    editor.surround(editor.statement_of(timer.start.site), kSynchronize, "");
    return;
  }
  const Statement stop = editor.statement_of(timer.stop.site);
  // A variable is the stop only if its destructor reads the clock.
  if (timer.stop.site.node->kind == ir::Kind::kDeclare) {
    const std::string name = editor.new_name(stop.site, timer.stop.site.node->name + "_wait");
    if (stop.site.node != timer.stop.site.node) {
      withhold("the timer has no statement of its own", stop.site);
    }
    editor.surround(stop, starts_busy ? kSynchronize : "",
                    fmt::format("const trainlint::SynchronizeOnExit {};", name));
    return;
  }
  if (timer.work != nullptr && lies_in(timer.work->site, stop.site) &&
      !is_control_flow(stop.site.node->kind)) {
    withhold("one statement both queues the work and reads the clock", stop.site);
  }
  editor.surround(stop, kSynchronize, "");
  // A clock that starts in a member's initializer is left: that happens once, before the work.
  if (starts_busy && !path_to(timer.start.site).empty()) {
    editor.surround(editor.statement_of(timer.start.site), kSynchronize, "");
  }
}

bool hides_wait(const Reporter& reporter, const Site& site, const ir::Range& part) {
  return llvm::any_of(
      hidden_words(reporter.source(site), site.function->body, part),
      [](llvm::StringRef word) { return word.contains_insensitive("synchronize"); });
}

/// Whether a build with other macros waits before the stop, there or in a function that it calls:
///     #if WITH_CUDA
///       stream.synchronize();
///     #endif
bool another_build_waits(const Reporter& reporter, const analysis::Timer& timer) {
  if (const Site& stop = timer.stop.site; stop.function != nullptr) {
    const Site& start = timer.start.site;
    const ir::Node& first = start.function == stop.function ? *start.node : stop.function->body;
    if (hides_wait(reporter, stop, {first.range.begin, stop.node->range.begin})) return true;
  }
  const analysis::Tick queued = timer.work != nullptr ? timer.work->tick : timer.start.tick;
  return llvm::any_of(reporter.facts().run().scopes, [&](const analysis::Scope& scope) {
    const analysis::FunctionRef& callee = scope.call().callee;
    return callee && scope.begin > queued && scope.begin < timer.stop.tick &&
           hides_wait(reporter, {callee.unit, callee.entity, &callee->body, &callee->body},
                      callee->body.range);
  });
}

Silence judge(Reporter& reporter, const analysis::Timer& timer) {
  if (!timer.stops_early && !timer.shows_earlier_work) {
    return "no GPU work from inside it is pending at its stop, and it waits for none from before";
  }
  if (timer.stops_early && another_build_waits(reporter, timer)) {
    return "code behind an inactive #if synchronizes before its stop";
  }
  Finding& finding =
      timer.stops_early
          ? reporter.report(
                timer.stop.site, timer.stop.scope, 0,
                "this timer stops while GPU work queued inside it may still be running",
                "call 'torch::cuda::synchronize();' before the clock is read, at both ends")
          : reporter.report(timer.stop.site, timer.stop.scope, 0,
                            "this timer waits for GPU work that was queued before it started, "
                            "and takes the blame for it",
                            "call 'torch::cuda::synchronize();' before the timer starts");
  finding.sites.push_back(evidence_of("timer-start", timer.start.site));
  Reporter::note(finding, timer.start.site, "the timer starts here");
  if (timer.wait != nullptr) Reporter::note(finding, timer.wait->site, "the host waits here");
  if (timer.work != nullptr) Reporter::note(finding, timer.work->site, "the work is queued here");
  reporter.fix(synchronize_timer, timer);
  return kReported;
}

void check(Reporter& reporter) {
  for (const analysis::Timer& timer : find_timers(reporter.facts())) {
    const Silence answer = judge(reporter, timer);
    reporter.remark(timer.start.site, answer);
    reporter.remark(timer.stop.site, answer);
  }
}

}  // namespace

Rule unsynced_timer() {
  return {.name = "unsynced-timer",
          .level = Level::kWarning,
          .category = Category::kTiming,
          .roles = kAnywhere,
          .fix = FixKind::kSafe,
          .summary = "A host clock times GPU work without waiting for it",
          .check = check};
}

}  // namespace trainlint::rules
