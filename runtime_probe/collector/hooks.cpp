// The functions that the collector, being preloaded, defines ahead of LibTorch and CUDA. Their
// mangled names are the same in LibTorch 2.1 and 2.14, and fix the parameters, which pass through
// as plain pointers.

#include <atomic>
#include <cstdint>

#include "runtime_probe/collector/host.h"
#include "runtime_probe/collector/modules.h"
#include "runtime_probe/collector/recorder.h"

namespace trainlint::probe {

/// Stands for a result that is returned through a hidden pointer. It is never copied: the real
/// function builds it in the caller's storage, so its size does not matter.
struct Returned {
  Returned(const Returned&) = delete;
  Returned& operator=(const Returned&) = delete;
  ~Returned() {}  // NOLINT(modernize-use-equals-default): being non-trivial selects that ABI.
};

namespace {

template <typename Function>
Function* original(Function& /*hook*/, const char* symbol) {
  return reinterpret_cast<Function*>(find_in_libraries(symbol));
}

/// Records the time that a hooked function takes.
class Span {
 public:
  explicit Span(HostKind kind) : kind_(kind) {
    Recorder* recorder = Recorder::active();
    if (recorder != nullptr && recorder->phase() != Phase::kWarmup) {
      stack_ = recorder->events().current_stack();
      begin_ = now_ns();
    }
  }
  ~Span() {
    Recorder* recorder = Recorder::active();
    if (recorder != nullptr && begin_ != 0) {
      recorder->events().span(kind_, begin_, 0, stack_);
    }
  }
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;

 private:
  HostKind kind_;
  uint32_t stack_ = 0;
  uint64_t begin_ = 0;
};

/// Checkpointing runs the engine again from inside it, on another thread.
class EngineRun {
 public:
  EngineRun() : outermost_(running_++ == 0) {}
  ~EngineRun() { --running_; }
  EngineRun(const EngineRun&) = delete;
  EngineRun& operator=(const EngineRun&) = delete;
  [[nodiscard]] bool outermost() const { return outermost_; }

 private:
  static inline std::atomic<int> running_ = 0;
  bool outermost_;
};

void notify(void (Recorder::*event)()) {
  if (Recorder* recorder = Recorder::active()) {
    (recorder->*event)();
  }
}

constexpr int kCudaErrorNotSupported = 801;

}  // namespace

#pragma GCC visibility push(default)

#define TRAINLINT_ENGINE_EXECUTE                                                              \
  "_ZN5torch8autograd6Engine7executeERKSt6vectorINS0_4EdgeESaIS3_EERKS2_IN2at6TensorESaIS9_E" \
  "EbbbS7_"

Returned engine_execute(void* engine, void* roots, void* inputs, bool keep_graph, bool create_graph,
                        bool accumulate_grad, void* outputs) asm(TRAINLINT_ENGINE_EXECUTE);
Returned engine_execute(void* engine, void* roots, void* inputs, bool keep_graph, bool create_graph,
                        bool accumulate_grad, void* outputs) {
  static auto* const real = original(engine_execute, TRAINLINT_ENGINE_EXECUTE);
  const EngineRun run;
  if (!run.outermost()) {
    return real(engine, roots, inputs, keep_graph, create_graph, accumulate_grad, outputs);
  }
  if (accumulate_grad) {  // Otherwise it is autograd::grad, which starts no step.
    notify(&Recorder::on_backward);
  }
  const Span span(HostKind::kBackward);
  return real(engine, roots, inputs, keep_graph, create_graph, accumulate_grad, outputs);
}

#define TRAINLINT_STEP_SYMBOL(optimizer) \
  "_ZN5torch5optim" optimizer "4stepESt8functionIFN2at6TensorEvEE"
#define TRAINLINT_HOOK_STEP(hook, optimizer)                                      \
  Returned hook(void* self, void* closure) asm(TRAINLINT_STEP_SYMBOL(optimizer)); \
  Returned hook(void* self, void* closure) {                                      \
    static auto* const real = original(hook, TRAINLINT_STEP_SYMBOL(optimizer));   \
    notify(&Recorder::on_optimizer_step);                                         \
    const Span span(HostKind::kUpdate);                                           \
    return real(self, closure);                                                   \
  }

TRAINLINT_HOOK_STEP(adagrad_step, "7Adagrad")
TRAINLINT_HOOK_STEP(adam_step, "4Adam")
TRAINLINT_HOOK_STEP(adamw_step, "5AdamW")
TRAINLINT_HOOK_STEP(lbfgs_step, "5LBFGS")
TRAINLINT_HOOK_STEP(rmsprop_step, "7RMSprop")
TRAINLINT_HOOK_STEP(sgd_step, "3SGD")

#define TRAINLINT_HOOK_ZERO_GRAD(hook, symbol)         \
  void hook(void* self, bool set_to_none) asm(symbol); \
  void hook(void* self, bool set_to_none) {            \
    static auto* const real = original(hook, symbol);  \
    notify(&Recorder::on_zero_grad);                   \
    real(self, set_to_none);                           \
  }

TRAINLINT_HOOK_ZERO_GRAD(optimizer_zero_grad, "_ZN5torch5optim9Optimizer9zero_gradEb")
TRAINLINT_HOOK_ZERO_GRAD(module_zero_grad, "_ZN5torch2nn6Module9zero_gradEb")

int begin_capture(void* stream, int mode) asm("cudaStreamBeginCapture");
int begin_capture(void* stream, int mode) {
  static auto* const real = original(begin_capture, "cudaStreamBeginCapture");
  notify(&Recorder::on_capture_begin);
  const int error = real != nullptr ? real(stream, mode) : kCudaErrorNotSupported;
  if (error != 0) {
    notify(&Recorder::on_capture_end);
  }
  return error;
}

int end_capture(void* stream, void* graph) asm("cudaStreamEndCapture");
int end_capture(void* stream, void* graph) {
  static auto* const real = original(end_capture, "cudaStreamEndCapture");
  const int error = real != nullptr ? real(stream, graph) : kCudaErrorNotSupported;
  notify(&Recorder::on_capture_end);
  return error;
}

/// The driver calls this as it starts, in the library named by CUDA_INJECTION64_PATH.
int initialize_injection() asm("InitializeInjection");
int initialize_injection() {
  notify(&Recorder::on_cuda_initialized);
  return 1;
}

#pragma GCC visibility pop

}  // namespace trainlint::probe
