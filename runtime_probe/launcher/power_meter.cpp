#include "runtime_probe/launcher/power_meter.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>

#include "runtime_probe/collector/host.h"

namespace trainlint::probe {
namespace {

constexpr size_t kMaxSamples = 20'000;
constexpr int kMinSamples = 3;
// The sensor reports what happened up to this long ago.
constexpr Nanoseconds kSensorLag = 100'000'000;
constexpr unsigned kInstantPowerField = 186;

/// nvmlFieldValue_t. Many CUDA installations have NVML's library and not its header.
struct FieldValue {
  unsigned field = 0;
  unsigned scope = 0;
  int64_t timestamp = 0;
  int64_t latency = 0;
  int type = 0;
  int error = 0;
  std::array<unsigned, 2> value{};
};

template <typename... Arguments>
bool call(void* nvml, const char* symbol, Arguments... arguments) {
  void* function = nvml != nullptr ? dlsym(nvml, symbol) : nullptr;
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

std::optional<unsigned> milliwatts(void* nvml, void* device) {
  FieldValue instant{.field = kInstantPowerField};
  if (call(nvml, "nvmlDeviceGetFieldValues", device, 1, &instant) && instant.error == 0) {
    return instant.value.front();
  }
  unsigned average = 0;
  return call(nvml, "nvmlDeviceGetPowerUsage", device, &average) ? std::optional(average)
                                                                 : std::nullopt;
}

bool is_undisturbed(const std::vector<Step>& steps, Nanoseconds time) {
  const auto phase_at = [&](Nanoseconds moment) {
    const auto step = std::ranges::upper_bound(steps, moment, {}, &Step::end);
    return step != steps.end() && step->begin <= moment ? step->phase : Phase::kClosed;
  };
  const Phase phase = phase_at(time);
  return (phase == Phase::kPlain || phase == Phase::kTimed) && phase_at(time - kSensorLag) == phase;
}

}  // namespace

void PowerMeter::open() {
  opened_ = true;
  nvml_ = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  unsigned count = 0;
  if (!call(nvml_, "nvmlInit_v2") || !call(nvml_, "nvmlDeviceGetCount_v2", &count)) {
    return;
  }
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    std::array<char, 96> uuid{};
    unsigned limit = 0;
    if (call(nvml_, "nvmlDeviceGetHandleByIndex_v2", index, &device) &&
        call(nvml_, "nvmlDeviceGetUUID", device, uuid.data(), unsigned{uuid.size() - 1}) &&
        call(nvml_, "nvmlDeviceGetEnforcedPowerLimit", device, &limit)) {
      std::string digits = uuid.data();
      std::erase_if(digits, [](unsigned char letter) { return std::isxdigit(letter) == 0; });
      devices_.push_back(device);
      readings_.push_back({digits, limit / 1e3});
    }
  }
}

void PowerMeter::sample() {
  if (!opened_) {
    open();
  }
  for (size_t index = 0; index < devices_.size(); ++index) {
    auto& samples = readings_[index].samples;
    if (const auto draw = milliwatts(nvml_, devices_[index])) {
      samples.push_back({now_ns(), *draw / 1e3});
    }
    if (samples.size() > kMaxSamples) {
      samples.pop_front();
    }
  }
}

void add_power(const std::vector<PowerReadings>& readings, RawLog& log) {
  const auto gpu = std::ranges::find(readings, log.gpu_uuid, &PowerReadings::gpu_uuid);
  if (gpu == readings.end()) {
    return;
  }
  double total = 0;
  int count = 0;
  for (const auto& [time, watts] : gpu->samples) {
    if (is_undisturbed(log.process.steps, static_cast<Nanoseconds>(time - log.origin))) {
      total += watts;
      ++count;
    }
  }
  if (count >= kMinSamples) {
    log.process.power = {.watts = total / count, .limit_watts = gpu->limit_watts};
  }
}

}  // namespace trainlint::probe
