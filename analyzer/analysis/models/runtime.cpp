#include "analyzer/analysis/models/runtime.h"

#include "analyzer/analysis/models/raw_memory.h"
#include "analyzer/analysis/models/scalars.h"
#include "analyzer/analysis/models/tensor_options.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"
#include "analyzer/torch/runtime.h"

namespace trainlint::analysis {
namespace {

using torch::RuntimeCall;

constexpr std::string_view kOnExit = "(on exit)";

Mode mode_of(torch::Guard guard) {
  if (guard == torch::Guard::kExcludeKeys) return Mode::kAutocast;
  return guard == torch::Guard::kAnomalyMode ? Mode::kAnomaly : Mode::kGrad;
}

bool names_autocast(const Operand& keys) {
  return keys.node != nullptr && ir::contains(*keys.node, [](const ir::Node& node) {
           return node.has(ir::kLibrary) &&
                  llvm::StringRef(node.name).contains_insensitive("autocast");
         });
}

Value last_flag(const Call& call) {
  if (call.arguments.empty()) return Scalar{};
  return Scalar{.constant = call.arguments.back().value.constant()};
}

Modelled call_autocast(Context& context, RuntimeCall which, const Call& call) {
  Recorder& recorder = context.recorder;
  // The newer functions name a device first; the older ones mean CUDA.
  const bool for_cuda = options_in(call.arguments.take_front()).device != Device::kCpu;
  const std::optional<double> nesting = recorder.get(Mode::kAutocastNesting).constant();
  switch (which) {
    case RuntimeCall::kSetAutocast:
      if (for_cuda) recorder.set(Mode::kAutocast, last_flag(call));
      return Value{};
    case RuntimeCall::kGetAutocast:
      return for_cuda ? recorder.get(Mode::kAutocast) : Value{};
    case RuntimeCall::kSetAutocastDtype:
      if (for_cuda)
        recorder.set(Mode::kAutocastDtype, Options{.dtype = options_in(call.arguments).dtype});
      return Value{};
    case RuntimeCall::kGetAutocastDtype:
      return for_cuda ? recorder.get(Mode::kAutocastDtype) : Value{};
    case RuntimeCall::kClearAutocastCache:
      recorder.set_cache(CastCache::kEmpty);
      return Value{};
    case RuntimeCall::kSetAutocastCache:
      recorder.set(Mode::kCacheEnabled, last_flag(call));
      return Value{};
    case RuntimeCall::kEnterAutocast:
    case RuntimeCall::kLeaveAutocast:
      if (nesting) {
        const double step = which == RuntimeCall::kEnterAutocast ? 1 : -1;
        recorder.set(Mode::kAutocastNesting, Value::number(*nesting + step));
      }
      return recorder.get(Mode::kAutocastNesting);
    default:
      return std::nullopt;
  }
}

}  // namespace

void record_synchronize(Context& context, std::string_view name, ExplicitWait wait) {
  context.recorder.record(
      {.kind = OpKind::kSynchronize, .wait = Wait::kExplicit, .name = name, .detail = wait},
      Launch::kNone);
}

Modelled call_runtime_function(Context& context, const Call& call) {
  const std::optional<RuntimeCall> which = torch::find_runtime_call(call.name);
  if (!which) return std::nullopt;
  if (Modelled result = call_autocast(context, *which, call)) return result;
  Recorder& recorder = context.recorder;
  switch (*which) {
    case RuntimeCall::kReadClock:
      return recorder.read_clock();
    case RuntimeCall::kReadSeconds: {
      const Scalar seconds = recorder.read_clock();
      recorder.run().readings.back().is_coarse = true;
      if (const auto* copy = call.argument(0).as<Pointer>())
        context.assign({.place = copy->target}, seconds);
      return seconds;
    }
    case RuntimeCall::kReadClockInto:
      for (const Operand& argument : call.arguments) {
        const auto* pointer = argument.value.as<Pointer>();
        if (pointer != nullptr) context.assign({.place = pointer->target}, recorder.read_clock());
      }
      break;
    case RuntimeCall::kSynchronize:
    case RuntimeCall::kSynchronizeEvent:
      record_synchronize(context, torch::leaf_of(call.name),
                         {.is_for_event = which == RuntimeCall::kSynchronizeEvent});
      break;
    case RuntimeCall::kSetDefaultDtype:
      recorder.run().default_dtype = options_in(call.arguments).dtype.value_or(Dtype::kUnknown);
      break;
    case RuntimeCall::kMakeScopeExit:
      return make_exit_guard(context, call.argument(0));
    case RuntimeCall::kBlockingCopy:
      note_pointers_handed(context, call, call.arguments);
      recorder.record({.kind = OpKind::kOther, .wait = Wait::kUnseen, .name = call.name},
                      Launch::kNone);
      break;
    // The findings are about runs on a GPU, so there is one.
    case RuntimeCall::kHasGpu:
      recorder.note_gpu_asked_for();
      return Value::number(1);
    case RuntimeCall::kChooseDevice:
      return kChosenAtRunTime;
    case RuntimeCall::kHasOtherDevice:
      return Value::number(0);
    case RuntimeCall::kSetGradMode:
      recorder.set(Mode::kGrad, last_flag(call));
      break;
    case RuntimeCall::kGetGradMode:
      return recorder.get(Mode::kGrad);
    case RuntimeCall::kSetCudnnTf32:
      if (last_flag(call).constant() == 0) recorder.run().cudnn_tf32_off = true;
      break;
    case RuntimeCall::kSetMatmulTf32:
      recorder.run().sets_matmul_tf32 = true;
      break;
    case RuntimeCall::kSetCudnnBenchmark:
    case RuntimeCall::kSetDeterministic:
      recorder.run().sets_cudnn_mode = true;
      break;
    case RuntimeCall::kAsyncCopy:
      note_pointers_handed(context, call, call.arguments);
      [[fallthrough]];
    case RuntimeCall::kUseStream:
      recorder.run().uses_streams = true;
      break;
    case RuntimeCall::kEmptyCache:
      recorder.record({.kind = OpKind::kEmptyCache, .wait = Wait::kExplicit}, Launch::kNone);
      break;
    case RuntimeCall::kSetAnomalyMode:
      recorder.set(Mode::kAnomaly, Value::number(call.argument(0).constant() == 1
                                                     ? recorder.note(OpKind::kAnomalyMode)
                                                     : 0));
      break;
    default:
      break;
  }
  return Value{};
}

void enter_guard(Context& context, ObjectId id, llvm::ArrayRef<Operand> arguments) {
  const std::optional<torch::Guard> guard = torch::find_guard(context.heap[id].library_class);
  if (!guard) return;
  context.heap.field(id, "(previous mode)", context.recorder.get(mode_of(*guard)));
  if (guard == torch::Guard::kExcludeKeys) {
    if (llvm::any_of(arguments, names_autocast))
      context.recorder.set(Mode::kAutocast, Value::number(0));
    return;
  }
  if (guard == torch::Guard::kAnomalyMode) {
    context.recorder.set(Mode::kAnomaly,
                         Value::number(context.recorder.note(OpKind::kAnomalyMode)));
    return;
  }
  const Scalar flag{.constant = arguments.empty() ? 1 : arguments.front().value.constant()};
  context.recorder.set(Mode::kGrad, guard == torch::Guard::kGradMode ? flag : negation(flag));
}

Value make_exit_guard(Context& context, const Value& callable) {
  const ObjectId guard = context.heap.create(Record{});
  context.heap.field(guard, kOnExit, callable);
  return Value::object(guard);
}

void leave_guard(Context& context, ObjectId id) {
  if (context.heap[id].field(kOnExit) != 0)
    context.call_value(context.heap.read_field(id, kOnExit), {});
  if (const CellId previous = context.heap[id].field("(previous mode)")) {
    context.recorder.set(mode_of(*torch::find_guard(context.heap[id].library_class)),
                         context.store.read(previous));
  }
}

}  // namespace trainlint::analysis
