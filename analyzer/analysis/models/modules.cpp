#include "analyzer/analysis/models/modules.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/models/module_calls.h"
#include "analyzer/analysis/models/tensor_options.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/analysis/models/weights.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using torch::ModuleRole;

void adopt(Context& context, ObjectId parent, const Value& child) {
  for (const ObjectId id : child.objects()) {
    if (!context.heap[id].module() || id == parent) continue;
    context.heap.module(parent).children.push_back(id);
    context.recorder.run().births[id].parent = parent;
    look_after(context, id);
  }
}

/// Adds a module, or each module of a list, to a Sequential or ModuleList.
void add_member(Context& context, ObjectId parent, const Value& member) {
  const Object* object = context.heap.first(member);
  if (object != nullptr && !object->module() && !object->closure()) {
    for (const CellId cell : context.heap.elements(member)) {
      const Value item = context.store.read(cell);
      if (item != member) add_member(context, parent, item);
      std::vector<Item>& added = context.heap[parent].items;
      if (!object->has_exact_items && !added.empty()) added.back().is_uncertain = true;
    }
  } else if (!member.is<Text>() && !member.is<Scalar>()) {
    context.heap.append(parent, member);
    adopt(context, parent, member);
  }
}

uint32_t record_construction(Context& context, ObjectId id) {
  Run& run = context.recorder.run();
  BuiltLayer layer{.birth = run.births[id]};
  const Object* settings = context.heap.first(context.heap.read_field(id, "options"));
  const CellId bias = settings->field("bias");
  layer.has_bias = bias != 0 ? context.store.read(bias).constant() == 1
                             : settings->items.size() > 1 && settings->field("with_bias") == 0;
  const CellId tracks = settings->field("track_running_stats");
  layer.keeps_statistics = tracks == 0 || context.store.read(tracks).constant() == 1;
  for (size_t i = 0; i < layer.size_given_by.size(); ++i) {
    const double size = size_argument(context, id, i);
    const auto is_size = [&](const Operand& argument) { return argument.value.constant() == size; };
    for (const Context::OpenCall& call : llvm::reverse(context.open_calls)) {
      if (llvm::none_of(call.arguments, is_size)) break;
      layer.size_given_by[i] = call.scope;
    }
  }
  run.layers.push_back(layer);
  return static_cast<uint32_t>(run.layers.size() - 1);
}

Modelled register_tensor(Context& context, const Call& call) {
  const ObjectId id = call.receiver();
  const auto* given = call.argument(1).as<Tensor>();
  Tensor tensor = given != nullptr ? *given : Tensor{{.device = Device::kCpu}};
  const bool is_parameter = call.name == "register_parameter";
  tensor.role = is_parameter ? TensorRole::kParameter : TensorRole::kBuffer;
  tensor.needs_grad = is_parameter && call.argument(2).constant().value_or(1) != 0;
  look_after(context, std::exchange(tensor.owner, id));
  if (is_parameter) context.heap.module(id).info.has_parameters = true;
  if (tensor.origin != 0) context.shared_changes[tensor.origin] = tensor;
  if (call.arguments.size() > 1 && !call.arguments[1].place.empty()) {
    context.assign(call.arguments[1], tensor);
  }
  // The call is given a copy, which shares its elements with the member.
  const ir::Node* copy = call.arguments.size() > 1 ? call.arguments[1].node : nullptr;
  if (copy != nullptr && copy->has(ir::kCopy) && copy->children[0].kind == ir::Kind::kField &&
      copy->children[0].children[0].kind == ir::Kind::kThis) {
    context.store.write(context.heap.field(id, copy->children[0].name), tensor);
  }
  return tensor;
}

/// A module like the given one, with weights and a mode of its own.
ObjectId clone_module(Context& context, ObjectId root) {
  Heap& heap = context.heap;
  llvm::MapVector<ObjectId, ObjectId> twins;
  for (const ObjectId id : module_tree(context, root)) twins[id] = heap.create(heap[id].kind);
  const auto twin_of = [&](ObjectId id) { return twins.contains(id) ? twins[id] : id; };
  const auto redirect = [&](Value value) {
    if (auto* tensor = value.as<Tensor>()) tensor->owner = twin_of(tensor->owner);
    if (auto* held = value.as<Objects>()) llvm::transform(held->ids, held->ids.begin(), twin_of);
    return value;
  };
  const auto copy = [&](CellId cell) {
    const Value value = heap.copy(context.store.read(cell));
    const Object* list = heap.first(value);
    for (const CellId item : list != nullptr && !list->module() ? heap.elements(value) : Place{}) {
      context.store.write(item, redirect(context.store.read(item)));
    }
    return context.store.allocate(redirect(value), context.store.merge_of(cell));
  };
  for (const auto& [id, twin_id] : twins) {
    Object& twin = heap[twin_id];
    const Object born = std::exchange(twin, heap[id]);
    twin.is_provisional = born.is_provisional;
    twin.born_in = born.born_in;
    for (CellId* cell : {&twin.module()->weights, &twin.module()->training}) *cell = copy(*cell);
    for (auto& field : twin.fields) field.second = copy(field.second);
    for (Item& item : twin.items) item.cell = copy(item.cell);
    for (ObjectId& child : twin.module()->children) {
      child = twin_of(child);
      context.recorder.run().births[child].parent = twin_id;
    }
    twin.module()->has_other_sizes |= !context.recorder.is_certain_here(heap[id].born_in);
  }
  return twins[root];
}

Modelled set_training_mode(Context& context, const Call& call) {
  const ObjectId id = call.receiver();
  if (call.name == "eval") look_after(context, id);
  Scalar training{.constant =
                      call.arguments.empty() ? call.name == "train" : call.argument(0).constant()};
  // A module that a finished loop made stands for several, and only one of them is meant.
  const Scope& birth = context.recorder.scope(context.heap[id].born_in);
  const ScopeId loop = birth.is_loop() ? context.heap[id].born_in : birth.above.loop;
  if (context.recorder.scope(loop).end != 0) training.constant.reset();
  const bool trains = training.constant.value_or(0) != 0;
  context.recorder.note(trains ? OpKind::kTrainMode : OpKind::kEvalMode, id);
  for (const ObjectId part : module_tree(context, id)) {
    context.store.write(context.heap.module(part).training, training);
  }
  return Value{};
}

/// Only the lists with names are maps.
ContainerKind list_kind(const Call& call) {
  return call.name.starts_with("named_") ? ContainerKind::kMap : ContainerKind::kSequence;
}

Value list_of(Context& context, const Call& call, llvm::ArrayRef<ObjectId> modules) {
  const ObjectId list = context.heap.create(Container{list_kind(call)});
  for (const ObjectId member : modules) context.heap.append(list, Value::object(member));
  context.heap[list].has_exact_items = false;
  return Value::object(list);
}

Modelled list_children(Context& context, const Call& call) {
  return list_of(context, call, context.heap.module(call.receiver()).children);
}

Modelled list_modules(Context& context, const Call& call) {
  const bool includes_self = call.argument(call.name == "modules" ? 0 : 1).constant() != 0;
  const std::vector<ObjectId> tree = module_tree(context, call.receiver());
  return list_of(context, call, llvm::ArrayRef(tree).drop_front(includes_self ? 0 : 1));
}

template <TensorRole role>
Modelled list_weights(Context& context, const Call& call) {
  look_after(context, call.receiver());
  Tensor each = parameters_of(context, call.receiver());
  each.role = role;
  Value list = context.heap.make_sequence_of(each);
  context.heap.first(list)->kind = Container{list_kind(call)};
  return list;
}

bool is_users_own(Context& context, const Call& call) {
  return context.heap.module(call.receiver()).info.role == ModuleRole::kBase;
}

/// A script's other methods get and set its attributes, unless they are given a tensor.
bool is_script_accessor(Context& context, const Call& call) {
  return context.heap.module(call.receiver()).info.role == ModuleRole::kScript &&
         call.name != "forward" && call.node != nullptr &&
         !call.node->owner.starts_with("torch::nn::") &&
         tensors_in(context, call.arguments).empty();
}

Modelled call_forward(Context& context, const Call& call) {
  if (is_script_accessor(context, call)) return Value{};
  return context.call_method(call.self.value, "forward", call.arguments);
}

Modelled forward(Context& context, const Call& call) {
  if (is_users_own(context, call)) {
    const bool is_erased = call.node != nullptr && call.node->owner == kErasedModuleClass;
    return is_erased ? call_forward(context, call) : std::nullopt;
  }
  if (is_script_accessor(context, call)) return Value{};
  return run_forward(context, call.receiver(), call.arguments);
}

Modelled register_module(Context& context, const Call& call) {
  adopt(context, call.receiver(), call.argument(1));
  return call.argument(1);
}

Modelled add_members(Context& context, const Call& call) {
  if (is_users_own(context, call)) return std::nullopt;
  for (const Operand& member : call.arguments) add_member(context, call.receiver(), member.value);
  return Value{};
}

Modelled move_weights(Context& context, const Call& call) {
  Options change = options_in(call.arguments);
  if (change == Options{}) change.device = device_named_by(call.argument(0));
  if (change.device == Device::kCpu) {
    context.recorder.record({.kind = OpKind::kOther,
                             .wait = Wait::kUnseen,
                             .name = call.name,
                             .input = parameters_of(context, call.receiver())},
                            Launch::kNone);
  }
  change_weights(context, call.receiver(), change);
  return Value{};
}

Modelled reset_weights(Context& context, const Call& call) {
  context.recorder.note(OpKind::kResetState, call.receiver());
  return Value{};
}

Modelled apply_to_parts(Context& context, const Call& call) {
  // The module stands for each of its parts.
  const Site site = context.recorder.site;
  if (!call.arguments.empty())
    context.call_value(call.argument(0), {{Value::object(call.receiver())}});
  context.recorder.site = site;
  return reset_weights(context, call);
}

Modelled clone(Context& context, const Call& call) {
  const ObjectId twin = clone_module(context, call.receiver());
  change_weights(context, twin, options_in(call.arguments));
  return Value::object(twin);
}

Modelled downcast(Context& /*context*/, const Call& call) {
  Value same = Value::object(call.receiver());
  same.may_be_null = true;
  return same;
}

Modelled pointer(Context& context, const Call& call) {
  if (call.arguments.empty()) return Value::object(call.receiver());
  if (call.name != "ptr") return std::nullopt;
  return context.store.read(context.heap.elements(call.self.value, call.argument(0)));
}

Modelled save_weights(Context& context, const Call& call) {
  context.recorder.note(OpKind::kSave, call.receiver());
  return Value{};
}

Modelled zero_grad(Context& context, const Call& /*call*/) {
  context.recorder.note(OpKind::kZeroGrad);
  return Value{};
}

}  // namespace

void initialize_module(Context& context, ObjectId id, const torch::ModuleInfo& info,
                       llvm::ArrayRef<Operand> arguments) {
  Object& object = context.heap[id];
  if (object.module()) return;
  ++context.modules_made;
  const Tensor weights{Storage{.device = Device::kCpu,
                               .dtype = context.recorder.run().default_dtype,
                               .layout = Layout::kContiguous},
                       Shape{}, Membership{.needs_grad = true}};
  object.kind =
      Module{.info = info,
             .weights = context.store.allocate(weights),
             .training = context.store.allocate(Value::number(1), Merge::kScheduledSetting)};
  Module& module = *object.module();
  if (info.role == ModuleRole::kLayer) {
    const Object* settings =
        arguments.size() == 1 ? context.heap.first(arguments[0].value) : nullptr;
    const Value options = settings ? context.heap.copy(arguments[0].value)
                                   : Value::object(context.heap.create(Record{}));
    for (const Operand& size : arguments.drop_front(settings ? 1 : 0)) {
      context.heap.append(options.objects().front(), size.value);
    }
    context.heap.field(id, "options", options);
    for (const char* name : {"affine", "elementwise_affine"}) {
      const CellId flag = settings != nullptr ? settings->field(name) : 0;
      if (context.store.read(flag).constant() == 0) module.info.has_parameters = false;
    }
    for (const char* name : {"weight", "bias", "running_mean", "running_var"}) {
      if (module.info.has_parameters) context.heap.field(id, name, parameters_of(context, id));
    }
    module.has_other_sizes = settings != nullptr && arguments[0].value.objects().size() > 1;
    if (module.info.has_parameters) module.built_layer = record_construction(context, id);
  } else if (info.role != ModuleRole::kBase && info.role != ModuleRole::kScript) {
    for (const Operand& argument : arguments) add_member(context, id, argument.value);
    // The arguments that `Functional` binds to its function are not followed.
    if (arguments.size() > 1 && !object.items.empty() &&
        context.heap.first(arguments[0].value) != nullptr &&
        context.heap.first(arguments[0].value)->is_callable()) {
      object.items.front().is_uncertain = true;
    }
  }
}

Value make_script_module(Context& context, Device device) {
  const ObjectId id = context.heap.create(Record{});
  initialize_module(context, id, {.role = ModuleRole::kScript}, {});
  change_weights(context, id, {.device = device, .dtype = Dtype::kUnknown});
  return Value::object(id);
}

Modelled call_module_method(Context& context, const Call& call) {
  static const Models methods = {
      {call_forward, "operator()"},
      {forward, "forward any_forward run_method"},
      {register_module, "register_module replace_module"},
      {register_tensor, "register_parameter register_buffer"},
      {add_members, "push_back extend insert append update"},
      {move_weights, "to"},
      {list_weights<TensorRole::kParameter>, "parameters named_parameters"},
      {list_weights<TensorRole::kBuffer>, "buffers named_buffers"},
      {list_modules, "modules named_modules"},
      {list_children, "children named_children"},
      {clone, "clone deepcopy"},
      {downcast, "as"},
      {yield_self, "copy shared_from_this get_method"},
      {pointer, "ptr get"},
      {set_training_mode, "train eval"},
      {zero_grad, "zero_grad"},
      {apply_to_parts, "apply"},
      {reset_weights, "load reset reset_parameters"},
      {save_weights, "save"},
      {yield_unknown, "is_training name"},
  };
  return apply_model(methods, context, call);
}

}  // namespace trainlint::analysis
