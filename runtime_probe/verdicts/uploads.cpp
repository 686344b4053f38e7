#include "runtime_probe/verdicts/uploads.h"

#include <fmt/format.h>

#include <set>

#include "runtime_probe/text.h"

namespace trainlint::probe {
namespace {

bool is_upload(const Call& call) {
  return !call.work.empty() && call.work.front()->kind == GpuKind::kUpload;
}

}  // namespace

bool moves_at(const Place& place, const Stack& stack) {
  return place.ends(stack) && calls_one_of(stack, kMoves);
}

std::vector<const Call*> uploads_at(const Run& run, const Place& place,
                                    std::span<const Call> calls) {
  std::vector<const Call*> uploads;
  for (const Call& call : calls) {
    if (is_upload(call) && moves_at(place, run.stack(call.stack))) {
      uploads.push_back(&call);
    }
  }
  return uploads;
}

std::vector<Wait> waits_of(const Case& at, std::span<const Call* const> uploads) {
  const std::set<const Call*> own(uploads.begin(), uploads.end());
  std::vector<Wait> waits = at.analysis().waits;
  std::erase_if(waits, [&](const Wait& wait) { return !own.contains(wait.first); });
  return waits;
}

std::string describe_uploads(const Steps& steps, std::span<const Call* const> uploads) {
  double bytes = 0;
  Nanoseconds copying = 0;
  bool pageable = false;
  for (const Call* upload : uploads) {
    bytes += static_cast<double>(upload->work.front()->size);
    copying += upload->gpu_time();
    pageable = pageable || upload->work.front()->pageable;
  }
  return fmt::format("uploads {} per step from {} memory, which takes the GPU {}",
                     format_bytes(steps.per_step(bytes)), pageable ? "pageable" : "pinned",
                     format_ms(steps.ms_per_step(copying)));
}

}  // namespace trainlint::probe
