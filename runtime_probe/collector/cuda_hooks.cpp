// Sees CUDA start, and graphs being captured and replayed.

#include "runtime_probe/collector/interposing.h"
#include "runtime_probe/collector/recorder.h"

namespace trainlint::probe {
namespace {

constexpr int kCudaErrorNotSupported = 801;

void notify(void (Recorder::*event)()) {
  if (Recorder* recorder = Recorder::active()) {
    (recorder->*event)();
  }
}

template <typename... Arguments>
int begin_capture(int (*real)(Arguments...), Arguments... arguments) {
  notify(&Recorder::on_capture_begin);
  const int error = real != nullptr ? real(arguments...) : kCudaErrorNotSupported;
  if (error != 0) {
    notify(&Recorder::on_capture_end);
  }
  return error;
}

int end_capture(int (*real)(void*, void*), void* stream, void* graph) {
  const int error = real != nullptr ? real(stream, graph) : kCudaErrorNotSupported;
  notify(&Recorder::on_capture_end);
  return error;
}

}  // namespace

#pragma GCC visibility push(default)

// A program built for per-thread default streams calls each by a name that ends in "_ptsz".
#define TRAINLINT_HOOK_CAPTURE(suffix)                                                             \
  int begin##suffix(void* stream, int mode) asm("cudaStreamBeginCapture" #suffix);                 \
  int begin##suffix(void* stream, int mode) {                                                      \
    static auto* const real = original(begin##suffix, "cudaStreamBeginCapture" #suffix);           \
    return begin_capture(real, stream, mode);                                                      \
  }                                                                                                \
  int begin_in##suffix(void* stream, void* graph, void* nodes, void* edges, size_t count,          \
                       int mode) asm("cudaStreamBeginCaptureToGraph" #suffix);                     \
  int begin_in##suffix(void* stream, void* graph, void* nodes, void* edges, size_t count,          \
                       int mode) {                                                                 \
    static auto* const real = original(begin_in##suffix, "cudaStreamBeginCaptureToGraph" #suffix); \
    return begin_capture(real, stream, graph, nodes, edges, count, mode);                          \
  }                                                                                                \
  int end##suffix(void* stream, void* graph) asm("cudaStreamEndCapture" #suffix);                  \
  int end##suffix(void* stream, void* graph) {                                                     \
    static auto* const real = original(end##suffix, "cudaStreamEndCapture" #suffix);               \
    return end_capture(real, stream, graph);                                                       \
  }

TRAINLINT_HOOK_CAPTURE()
TRAINLINT_HOOK_CAPTURE(_ptsz)

#define TRAINLINT_CAPTURE_END "_ZN2at4cuda9CUDAGraph11capture_endEv"

void graph_capture_end(void* graph) asm(TRAINLINT_CAPTURE_END);
void graph_capture_end(void* graph) {
  static auto* const real = original(graph_capture_end, TRAINLINT_CAPTURE_END);
  if (Recorder* recorder = Recorder::active()) {
    recorder->marks().on_graph_captured(graph);
  }
  real(graph);
}

#define TRAINLINT_REPLAY "_ZN2at4cuda9CUDAGraph6replayEv"

void graph_replay(void* graph) asm(TRAINLINT_REPLAY);
void graph_replay(void* graph) {
  static auto* const real = original(graph_replay, TRAINLINT_REPLAY);
  Recorder* recorder = Recorder::active();
  if (recorder != nullptr && recorder->marks().on_replay(graph)) {
    recorder->start_step();
  }
  real(graph);
}

/// The driver calls this as it starts, in the library named by CUDA_INJECTION64_PATH.
int initialize_injection() asm("InitializeInjection");
int initialize_injection() {
  notify(&Recorder::on_cuda_initialized);
  return 1;
}

#pragma GCC visibility pop

}  // namespace trainlint::probe
