#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "runtime_probe/collector/protocol.h"

// The seam between the collector, which is preloaded into every process, and the library that
// calls CUPTI, which is opened only in a process that trains. Each has its own C++ runtime, so
// nothing that owns memory crosses it.
namespace trainlint::probe {

class TraceSink {
 public:
  virtual ~TraceSink() = default;
  virtual void append(std::span<const protocol::Record> records) = 0;
  virtual uint32_t name(std::string_view text) = 0;
  /// The number of the calling thread's stack; 0 if it holds none of the user's code.
  virtual uint32_t current_stack() = 0;
  /// The stack that made the autograd node which the calling thread runs; 0 if unknown.
  virtual uint32_t current_origin() = 0;
  virtual void fact(std::string_view key, std::string_view value) = 0;
  virtual void problem(std::string_view message) = 0;
  virtual void flush() = 0;
};

class GpuTracer {
 public:
  virtual ~GpuTracer() = default;
  virtual void start_step(bool stacks_at_launches) = 0;
  virtual void stop_recording_calls() = 0;
  /// Waits for the GPU and delivers the last records.
  virtual void drain() = 0;
  /// Takes CUPTI out of the process, after drain().
  virtual void detach(bool uses_graphs) = 0;
};

/// Starts tracing. Returns null after telling the sink why it cannot.
using AttachTracer = GpuTracer* (*)(TraceSink * sink);
inline constexpr const char* kAttachTracerSymbol = "trainlint_attach_tracer";

}  // namespace trainlint::probe
