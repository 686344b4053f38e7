#pragma once

#include <cstddef>
#include <cstdint>

// What the launcher and the collector agree on. They are built together, so it has no version.
namespace trainlint::probe::protocol {

inline constexpr const char* kSpoolVariable = "TRAINLINT_PROBE_SPOOL";
inline constexpr const char* kWarmupVariable = "TRAINLINT_PROBE_WARMUP";
inline constexpr const char* kStepsVariable = "TRAINLINT_PROBE_STEPS";
inline constexpr const char* kDurationVariable = "TRAINLINT_PROBE_DURATION_MS";
inline constexpr const char* kLeastDurationVariable = "TRAINLINT_PROBE_LEAST_DURATION_MS";
inline constexpr const char* kStopwatchVariable = "TRAINLINT_PROBE_STOPWATCH";
inline constexpr const char* kBoundaryVariable = "TRAINLINT_PROBE_BOUNDARY";
inline constexpr const char* kSeedVariable = "TRAINLINT_PROBE_SEED";
inline constexpr const char* kValuesVariable = "TRAINLINT_PROBE_VALUES";

inline constexpr const char* kCollectorFile = "libtrainlint-collector.so";
inline constexpr const char* kTracerFile = "libtrainlint-cupti.so";

// Files in the spool folder. Process N holds a lock on "N.log" while it writes to it, and leaves
// "N.done" if its window closes before it exits.
inline constexpr const char* kLogSuffix = ".log";
inline constexpr const char* kDoneSuffix = ".done";
inline constexpr const char* kCudaMarker = "cuda-initialized";
inline constexpr const char* kForwardMarker = "ran-a-model";
inline constexpr const char* kOverflowMarker = "too-many-processes";

// Facts that are for the launcher, and are no versions.
inline constexpr const char* kRankFact = "rank";
inline constexpr const char* kBoundaryFact = "boundary";
inline constexpr const char* kGpuUuidFact = "uuid";

inline constexpr int kMaxProcesses = 64;
inline constexpr size_t kMaxLogBytes = size_t{48} << 20U;

enum class RecordType : uint8_t {
  kFact,     ///< Payload: "key=value".
  kProblem,  ///< Payload: a message for the user.
  kName,     ///< Payload: the text of `name`.
  kModule,   ///< Payload: the path of the user's module loaded at `size`, over [begin, end).
  kStack,    ///< Payload: the return addresses of `stack`.
  kCallee,   ///< The innermost frame of `stack` called the symbol `name`.
  kStep,     ///< A step of Phase `kind` starts at `begin`, on thread `lane`.
  kHost,     ///< A HostKind. `size` is the stack that made the autograd node it is in.
  kGpu,      ///< A GpuKind.
  kLost,     ///< `size` records were dropped.
  kNode,     ///< `stack` made an autograd node.
  kMemory,   ///< Bytes in the step that ends: `begin` held now, `end` at most, `size` reserved.
  kLap,      ///< `size` steps took the GPU's clock `end` nanoseconds.
  kLoss,     ///< The mean of what reached backward(): `begin` holds a double's bits.
  kOutput,   ///< A layer's result: `begin` and `end` hold the bits of its mean and its deviation.
};

/// One entry of a log, followed by `payload_bytes` bytes. Names and stacks count from 1.
struct Record {
  RecordType type = RecordType::kFact;
  uint8_t kind = 0;
  uint8_t pageable = 0;
  uint8_t device = 0;
  uint32_t payload_bytes = 0;
  uint32_t lane = 0;  ///< A thread or a stream.
  uint32_t name = 0;
  uint32_t stack = 0;
  uint32_t correlation = 0;
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t size = 0;
};

}  // namespace trainlint::probe::protocol
