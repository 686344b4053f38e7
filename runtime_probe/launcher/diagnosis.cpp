#include "runtime_probe/launcher/diagnosis.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "runtime_probe/collector/protocol.h"
#include "runtime_probe/trace/step_mark.h"

namespace trainlint::probe {
namespace {

std::optional<std::string> why_no_gpu() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  void* initialize = driver != nullptr ? dlsym(driver, "cuInit") : nullptr;
  if (initialize == nullptr) {
    return "this host has no NVIDIA driver (libcuda.so.1), so there is no GPU to record; run the "
           "probe on the GPU host";
  }
  if (const int error = reinterpret_cast<int (*)(unsigned)>(initialize)(0); error != 0) {
    return fmt::format(
        "no GPU is visible (CUDA error {}); check nvidia-smi and CUDA_VISIBLE_DEVICES", error);
  }
  return std::nullopt;
}

std::string why_no_gpu_work() {
  return why_no_gpu().value_or(
      "the program made no CUDA call in its steps; link it with a CUDA build of LibTorch and move "
      "the model to the GPU");
}

std::string why_no_steps(const Spool& spool, const std::string& boundary) {
  constexpr std::string_view kNeeds =
      "LibTorch linked dynamically, and wrappers that keep LD_PRELOAD";
  const StepMark mark = parse_step_mark(boundary).value_or(StepMark{});
  switch (mark.kind) {
    case StepMark::Kind::kLine:
      return fmt::format(
          "no LibTorch call was seen under {}, so there are no steps; that takes -g, binutils, "
          "x86-64, {}",
          boundary, kNeeds);
    case StepMark::Kind::kRange:
      return fmt::format("no NVTX range '{}' was opened, so there are no steps", mark.name);
    case StepMark::Kind::kForward:
      return fmt::format(
          "no process ran a linear, conv or embedding layer, TorchScript or a CUDA graph, so there "
          "are no steps; name a line with --boundary=FILE:LINE. The probe also needs {}",
          kNeeds);
    case StepMark::Kind::kAutomatic:
    case StepMark::Kind::kBackward:
      break;
  }
  if (spool.has_marker(protocol::kForwardMarker)) {
    return "the program ran a model and never called backward(), so there are no steps; for "
           "inference, record with --boundary=forward";
  }
  return fmt::format(
      "no process called backward() or ran a model, so there are no steps; the probe needs a loop "
      "that does (or --boundary), {}",
      kNeeds);
}

}  // namespace

std::vector<std::string> diagnose_process(const RawLog& log, const Spool& spool,
                                          const RecordOptions& options) {
  const Process& process = log.process;
  std::vector<std::string> problems;
  const auto timed = std::ranges::count(
      process.steps, options.stopwatch ? Phase::kPlain : Phase::kTimed, &Step::phase);
  const bool attached = !process.versions.empty() || timed > 0;
  const bool has_gpu =
      attached ? process.versions.contains("GPU") : spool.has_marker(protocol::kCudaMarker);
  if (!has_gpu && !options.stopwatch) {
    problems.push_back(why_no_gpu_work());
  }
  // A problem that the collector met, such as CUPTI being taken, already explains the short run.
  if (timed == 0 && process.problems.empty()) {
    problems.push_back(fmt::format(
        "the steps stopped after {}, before any was timed; let the program run longer, lower "
        "--warmup and --steps, or choose other steps with --boundary",
        process.steps.size() + 1));
  } else if (timed > 0 && !log.window_closed) {
    problems.emplace_back(
        "the steps stopped before the window's end; what was recorded up to then is kept");
  }
  if (process.lost_records > 0) {
    problems.push_back(fmt::format(
        "{} records were dropped for lack of room, so no finding is refuted; record fewer --steps",
        process.lost_records));
  }
  if (!process.has_debug_info && process.stacks.size() > 1) {
    problems.push_back(fmt::format(
        "'{}' has no debug information, so nothing can be traced to a source line; build it with "
        "-g (CMake: RelWithDebInfo) and do not strip it",
        process.program));
  }
  return problems;
}

std::vector<std::string> diagnose_run(const Spool& spool, const RecordOptions& options) {
  if (spool.has_marker(protocol::kOverflowMarker)) {
    return {fmt::format(
        "only the first {} processes that trained were recorded; start the probe once for each",
        protocol::kMaxProcesses)};
  }
  if (!spool.logs().empty()) {
    return {};
  }
  std::vector<std::string> problems = {why_no_steps(spool, options.boundary)};
  if (!options.stopwatch && !spool.has_marker(protocol::kCudaMarker)) {
    problems.push_back(why_no_gpu().value_or(
        "the command made no CUDA call; check that it starts the trainer, on the GPU"));
  }
  return problems;
}

}  // namespace trainlint::probe
