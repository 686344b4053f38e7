#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/ir/queries.h"
#include "rules/fixes/fixes.h"

namespace trainlint::rules::fixes {
namespace {

constexpr const char* kSynchronize = "trainlint::synchronize();";

bool is_pending_at(const Facts& facts, const analysis::TimerEnd& end) {
  return llvm::any_of(facts.run().readings, [&](const analysis::Reading& reading) {
    return reading.tick == end.tick && (reading.queue.is_pending() || reading.is_from_earlier_pass);
  });
}

}  // namespace

void synchronize_timer(Editor& editor, const analysis::Timer& timer) {
  const Facts& facts = editor.facts();
  // Waiting throws while a CUDA graph is captured, which takes a stream of one's own.
  editor.describe("Wait for the GPU before the clock is read", !facts.run().uses_streams);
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

}  // namespace trainlint::rules::fixes
