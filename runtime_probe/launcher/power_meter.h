#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "runtime_probe/launcher/raw_log.h"

namespace trainlint::probe {

struct PowerReadings {
  struct Sample {
    uint64_t time = 0;  ///< On the collector's clock.
    double watts = 0;
  };

  std::string gpu_uuid;  ///< In hex digits alone.
  double limit_watts = 0;
  std::deque<Sample> samples;
};

/// Reads the GPUs' power draw through NVML, from outside the program. Without NVML it has nothing.
class PowerMeter {
 public:
  void sample();
  [[nodiscard]] const std::vector<PowerReadings>& readings() const { return readings_; }

 private:
  void open();

  bool opened_ = false;
  void* nvml_ = nullptr;
  std::vector<void*> devices_;
  std::vector<PowerReadings> readings_;
};

/// Sets the process's power from the samples that fell into its undisturbed steps, if enough did.
void add_power(const std::vector<PowerReadings>& readings, RawLog& log);

}  // namespace trainlint::probe
