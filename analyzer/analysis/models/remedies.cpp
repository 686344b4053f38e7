#include "analyzer/analysis/models/remedies.h"

#include <llvm/ADT/STLExtras.h>

#include <string>

#include "analyzer/analysis/models/autograd.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

constexpr std::string_view kGraphed = "(graphed)";
constexpr std::string_view kFetched = "(fetched)";

Modelled graphed(Context& context, const Call& call) {
  const ObjectId id = context.heap.create(Record{});
  context.heap[id].library_class = kGraphed;
  context.heap.field(id, kGraphed, call.argument(0));
  return Value::object(id);
}

/// The update itself was recorded for the base class.
Modelled fused_step(Context& context, const Call& call) {
  return call.argument(0).is<Objects>() ? context.call_value(call.argument(0), {}) : Value{};
}

Modelled unscale(Context& context, const Call& call) {
  const Value parameters = context.call_method(call.argument(0), "parameters", {});
  Operation operation =
      operation_on(context, "unscale_", {gradient_of(representative(context, {{parameters}}))});
  operation.op = torch::find_operator("_amp_foreach_non_finite_check_and_unscale_");
  operation.is_in_place = true;
  // The scope tells whose method this is.
  const ScopeId scope = context.recorder.enter(
      CallScope{.receiver = call.self.value.is<Objects>() ? call.receiver() : 0});
  context.recorder.record(std::move(operation), Launch::kLight);
  context.recorder.leave(scope);
  return Value{};
}

Modelled scaled_step(Context& context, const Call& call) {
  unscale(context, call);
  return context.call_method(call.argument(0), "step", {});
}

Modelled clip(Context& context, const Call& call) {
  call_autograd_function(context, {"torch::nn::utils::clip_grad_value_", {}, call.arguments});
  Tensor norm = gradient_of(representative(context, call.arguments.take_front()));
  norm.role = TensorRole::kData;
  norm.rank = 0;
  return norm;
}

/// Its raw copy fills a new tensor, and is no hazard to any fix.
Modelled pin(Context& context, const Call& call) {
  return context.call_method(call.argument(0), "pin_memory", {});
}

Modelled fetch(Context& context, const Call& call) {
  const Tensor source = representative(context, call.arguments);
  Operation operation = operation_on(context, "fetch", {source});
  operation.kind = OpKind::kOther;
  operation.result = {Storage{.device = Device::kCpu, .dtype = source.dtype}, source.shape()};
  return finish(context, std::move(operation), Launch::kNone);
}

Modelled wait_for_reads(Context& context, const Call& call) {
  context.recorder.record({.kind = OpKind::kOther,
                           .wait = Wait::kUnseen,
                           .name = torch::leaf_of(call.name),
                           .input = {{.device = Device::kGpu}}},
                          Launch::kNone);
  return Value{};
}

/// The code runs once the work before it is done, but the host goes on meanwhile.
Modelled run_later(Context& context, const Call& call) {
  const Queue pending = context.recorder.queue();
  wait_for_reads(context, call);
  context.call_value(call.argument(0), {});
  context.recorder.set(Mode::kQueue, pending);
  return Value{};
}

Modelled fetch_early(Context& context, const Call& call) {
  if (call.self.value.is<Objects>())
    context.heap.field(call.receiver(), kFetched, fetch(context, call).value_or(Value{}));
  return Value{};
}

/// It paces the loop, but what was queued after the fetch is still pending.
Modelled get_fetched(Context& context, const Call& call) {
  Queue queue = context.recorder.queue();
  const bool was_pending = queue.is_pending();
  wait_for_reads(context, call);
  if (was_pending) {
    queue.wait = context.recorder.queue().wait;
    queue.wait_op = context.recorder.queue().wait_op;
    queue.launch = queue.heavy_launch = context.recorder.tick();
    context.recorder.set(Mode::kQueue, queue);
  }
  return call.self.value.is<Objects>() ? context.heap.read_field(call.receiver(), kFetched)
                                       : Tensor{{.device = Device::kCpu}};
}

}  // namespace

bool is_remedy(const ir::Unit& unit, const ir::Function& function) {
  if (unit.files[function.at.file].ends_with("/trainlint_remedies.h")) return true;
  return llvm::any_of(unit.classes, [&](const ir::Class& known) {
    return known.at.file == function.at.file && known.name.ends_with("::detail::SkipsOnDevice");
  });
}

Modelled call_remedy(Context& context, FunctionRef function, const Value& self,
                     llvm::ArrayRef<Operand> arguments) {
  static const Models models = {
      {graphed, "graphed"},
      {clip, "clip_grad_norm_"},
      {pin, "pin_serially"},
      {fused_step, "FusedOptimizer::step"},
      {unscale, "GradScaler::unscale_"},
      {scaled_step, "GradScaler::step"},
      {fetch_early, "EarlyRead::(constructor)"},
      {get_fetched, "EarlyRead::get"},
      {fetch, "LateReads::fetch"},
      {run_later, "LateReads::later"},
      {wait_for_reads, "LateReads::finish"},
      {yield_unknown, "LateReads::(destructor)"},
  };
  std::string name(torch::leaf_of(function->name));
  if (!function->owner.empty()) {
    const std::string_view owner = torch::leaf_of(function->owner);
    name = std::string(owner.substr(0, owner.find('<'))) + "::" + name;
  }
  const Model* model = models.find(name);
  if (model == nullptr || !is_remedy(*function.unit, *function.entity)) return std::nullopt;
  return (*model)(context, {function->name, {self}, arguments});
}

Modelled call_graphed(Context& context, ObjectId id, const Call& call) {
  if (context.heap[id].library_class != kGraphed) return std::nullopt;
  if (call.name != "operator()") return Value{};
  const Tick begin = context.recorder.tick();
  Value result = context.call_value(context.heap.read_field(id, kGraphed), call.arguments);
  context.recorder.run().captures.push_back({begin, context.recorder.tick()});
  return result;
}

}  // namespace trainlint::analysis
