// Sees backward passes, autograd's nodes and weight updates. The mangled names are the same in
// LibTorch 2.1 and 2.14.

#include <atomic>
#include <cstdint>
#include <string_view>
#include <utility>

#include "runtime_probe/collector/host.h"
#include "runtime_probe/collector/interposing.h"
#include "runtime_probe/collector/recorder.h"

namespace trainlint::probe {
namespace {

/// Records the time that a hooked function takes.
class Span {
 public:
  Span(HostKind kind, std::string_view name) : kind_(kind) {
    Recorder* recorder = Recorder::active();
    if (recorder != nullptr && recorder->is_tracing()) {
      name_ = recorder->events().name(name);
      stack_ = recorder->events().current_stack();
      begin_ = now_ns();
    }
  }
  ~Span() {
    Recorder* recorder = Recorder::active();
    if (recorder != nullptr && begin_ != 0) {
      recorder->events().span(kind_, begin_, name_, stack_);
    }
  }
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;

 private:
  HostKind kind_;
  uint32_t name_ = 0;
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

void notify(void (StepMarks::*event)()) {
  if (Recorder* recorder = Recorder::active()) {
    (recorder->marks().*event)();
  }
}

/// An optimizer's step, which may call a closure that runs backward().
class Update {
 public:
  explicit Update(std::string_view optimizer) : span_(HostKind::kUpdate, optimizer) {
    notify(&StepMarks::on_update_begin);
  }
  ~Update() { notify(&StepMarks::on_update_end); }
  Update(const Update&) = delete;
  Update& operator=(const Update&) = delete;

 private:
  Span span_;
};

/// Tells the launches of an autograd node which stack made it.
class NodeRun {
 public:
  explicit NodeRun(uint32_t origin) : outer_(std::exchange(GraphNodes::running_origin(), origin)) {}
  ~NodeRun() { GraphNodes::running_origin() = outer_; }
  NodeRun(const NodeRun&) = delete;
  NodeRun& operator=(const NodeRun&) = delete;

 private:
  uint32_t outer_;
};

HostEvents* events_if_tracking_nodes() {
  Recorder* recorder = Recorder::active();
  return recorder != nullptr && recorder->events().nodes().is_enabled() ? &recorder->events()
                                                                        : nullptr;
}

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
  Recorder* recorder = Recorder::active();
  if (recorder != nullptr && accumulate_grad) {  // autograd::grad starts no step.
    recorder->on_backward();
  }
  const Span span(HostKind::kBackward, create_graph ? kHigherDerivative : "");
  return real(engine, roots, inputs, keep_graph, create_graph, accumulate_grad, outputs);
}

#define TRAINLINT_SET_EDGE "_ZN5torch8autograd4impl17set_gradient_edgeERKN2at6TensorENS0_4EdgeE"

/// An edge starts with the pointer to its node.
void set_gradient_edge(void* tensor, void** edge) asm(TRAINLINT_SET_EDGE);
void set_gradient_edge(void* tensor, void** edge) {
  static auto* const real = original(set_gradient_edge, TRAINLINT_SET_EDGE);
  if (HostEvents* events = events_if_tracking_nodes(); events != nullptr && *edge != nullptr) {
    events->node_made(*edge);
  }
  real(tensor, edge);
}

#define TRAINLINT_EVALUATE                                                                      \
  "_ZN5torch8autograd6Engine17evaluate_functionERSt10shared_ptrINS0_9GraphTaskEEPNS0_4NodeERNS" \
  "0_11InputBufferERKS2_INS0_10ReadyQueueEE"

void evaluate(void* engine, void* task, void* node, void* inputs,
              void* queue) asm(TRAINLINT_EVALUATE);
void evaluate(void* engine, void* task, void* node, void* inputs, void* queue) {
  static auto* const real = original(evaluate, TRAINLINT_EVALUATE);
  HostEvents* events = events_if_tracking_nodes();
  const NodeRun run(events != nullptr ? events->nodes().origin_of(node) : 0);
  real(engine, task, node, inputs, queue);
}

#define TRAINLINT_STEP_SYMBOL(length, optimizer) \
  "_ZN5torch5optim" #length optimizer "4stepESt8functionIFN2at6TensorEvEE"
#define TRAINLINT_HOOK_STEP(hook, length, optimizer)                                      \
  Returned hook(void* self, void* closure) asm(TRAINLINT_STEP_SYMBOL(length, optimizer)); \
  Returned hook(void* self, void* closure) {                                              \
    static auto* const real = original(hook, TRAINLINT_STEP_SYMBOL(length, optimizer));   \
    const Update update(optimizer);                                                       \
    return real(self, closure);                                                           \
  }

TRAINLINT_HOOK_STEP(adagrad_step, 7, "Adagrad")
TRAINLINT_HOOK_STEP(adam_step, 4, "Adam")
TRAINLINT_HOOK_STEP(adamw_step, 5, "AdamW")
TRAINLINT_HOOK_STEP(lbfgs_step, 5, "LBFGS")
TRAINLINT_HOOK_STEP(rmsprop_step, 7, "RMSprop")
TRAINLINT_HOOK_STEP(sgd_step, 3, "SGD")

#define TRAINLINT_HOOK_ZERO_GRAD(hook, symbol)         \
  void hook(void* self, bool set_to_none) asm(symbol); \
  void hook(void* self, bool set_to_none) {            \
    static auto* const real = original(hook, symbol);  \
    notify(&StepMarks::on_zero_grad);                  \
    real(self, set_to_none);                           \
  }

TRAINLINT_HOOK_ZERO_GRAD(optimizer_zero_grad, "_ZN5torch5optim9Optimizer9zero_gradEb")
TRAINLINT_HOOK_ZERO_GRAD(module_zero_grad, "_ZN5torch2nn6Module9zero_gradEb")

#pragma GCC visibility pop

}  // namespace trainlint::probe
