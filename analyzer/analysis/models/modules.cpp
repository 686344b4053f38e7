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

using torch::is_one_of;
using torch::ModuleRole;

void adopt(Context& context, ObjectId parent, const Value& child) {
  for (const ObjectId id : child.objects()) {
    if (!context.heap[id].module || id == parent) continue;
    context.heap[parent].children.push_back(id);
    context.heap[id].is_looked_after = true;
  }
}

/// Adds a module, or each module of a list, to a Sequential or ModuleList.
void add_member(Context& context, ObjectId parent, const Value& member) {
  const Object* object = context.heap.first(member);
  if (object != nullptr && !object->module && object->kind != ObjectKind::kFunction) {
    for (const CellId cell : context.heap.elements(member)) {
      const Value item = context.store.read(cell);
      if (item != member) add_member(context, parent, item);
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

Value register_tensor(Context& context, ObjectId id, const Call& call) {
  const auto* given = call.argument(1).as<Tensor>();
  Tensor tensor = given != nullptr ? *given : Tensor{.device = Device::kCpu};
  const bool is_parameter = call.name == "register_parameter";
  tensor.role = is_parameter ? TensorRole::kParameter : TensorRole::kBuffer;
  tensor.needs_grad = is_parameter && call.argument(2).constant().value_or(1) != 0;
  context.heap[std::exchange(tensor.owner, id)].is_looked_after = true;
  if (is_parameter) context.heap[id].module->has_parameters = true;
  if (call.arguments.size() > 1 && !call.arguments[1].place.empty()) {
    context.assign(call.arguments[1], tensor);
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
    for (const CellId item : list != nullptr && !list->module ? heap.elements(value) : Place{}) {
      context.store.write(item, redirect(context.store.read(item)));
    }
    return context.store.allocate(redirect(value), context.store.merge_of(cell));
  };
  for (const auto& [id, twin_id] : twins) {
    Object& twin = heap[twin_id];
    const Object born = std::exchange(twin, heap[id]);
    twin.is_provisional = born.is_provisional;
    twin.born_in = born.born_in;
    for (CellId* cell : {&twin.weights, &twin.training}) *cell = copy(*cell);
    for (auto& field : twin.fields) field.second = copy(field.second);
    for (Item& item : twin.items) item.cell = copy(item.cell);
    llvm::transform(twin.children, twin.children.begin(), twin_of);
  }
  return twins[root];
}

void set_training_mode(Context& context, ObjectId id, const Call& call) {
  if (call.name == "eval") context.heap[id].is_looked_after = true;
  Scalar training{.constant =
                      call.arguments.empty() ? call.name == "train" : call.argument(0).constant()};
  // A module that a finished loop made stands for several, and only one of them is meant.
  const Scope& birth = context.recorder.scope(context.heap[id].born_in);
  const ScopeId loop = birth.kind == ScopeKind::kLoop ? context.heap[id].born_in : birth.above.loop;
  if (context.recorder.scope(loop).end != 0) training.constant.reset();
  // A particular pass is usually the last, so no step follows.
  const Surroundings around = context.recorder.surroundings();
  if (context.recorder.scope(around.rare).is_one_pass) training.constant.reset();
  for (const ObjectId part : module_tree(context, id)) {
    context.store.write(context.heap[part].training, training);
  }
}

Value list_modules(Context& context, ObjectId id, const Call& call) {
  const std::string_view name = call.name;
  const bool includes_self = call.argument(name == "modules" ? 0 : 1).constant() != 0;
  const bool direct = name.ends_with("children");
  const ObjectId list =
      context.heap.create(name.starts_with("named_") ? ObjectKind::kMap : ObjectKind::kSequence);
  for (const ObjectId member : direct ? context.heap[id].children : module_tree(context, id)) {
    if (member != id || includes_self) context.heap.append(list, Value::object(member));
  }
  context.heap[list].has_exact_items = false;
  return Value::object(list);
}

}  // namespace

void initialize_module(Context& context, ObjectId id, const torch::ModuleInfo& info,
                       llvm::ArrayRef<Operand> arguments) {
  Object& object = context.heap[id];
  if (object.module) return;
  ++context.modules_made;
  object.module = info;
  object.weights = context.store.allocate(Tensor{.device = Device::kCpu,
                                                 .dtype = context.recorder.run().default_dtype,
                                                 .layout = Layout::kContiguous,
                                                 .needs_grad = true});
  object.training = context.store.allocate(Value::number(1), Merge::kScheduledSetting);
  if (info.role == ModuleRole::kLayer) {
    const Object* settings =
        arguments.size() == 1 ? context.heap.first(arguments[0].value) : nullptr;
    llvm::SmallVector<Value, 3> sizes;
    for (const Operand& argument : arguments) sizes.push_back(argument.value);
    context.heap.field(
        id, "options",
        settings ? arguments[0].value : context.heap.make(ObjectKind::kRecord, sizes));
    for (const char* name : {"affine", "elementwise_affine"}) {
      const CellId flag = settings != nullptr ? settings->field(name) : 0;
      if (context.store.read(flag).constant() == 0) object.module->has_parameters = false;
    }
    for (const char* name : {"weight", "bias", "running_mean", "running_var"}) {
      if (object.module->has_parameters) context.heap.field(id, name, parameters_of(context, id));
    }
    if (object.module->has_parameters) object.built_layer = record_construction(context, id);
  } else if (info.role != ModuleRole::kBase && info.role != ModuleRole::kScript) {
    for (const Operand& argument : arguments) add_member(context, id, argument.value);
  }
}

Value make_script_module(Context& context, Device device) {
  const ObjectId id = context.heap.create(ObjectKind::kRecord);
  initialize_module(context, id, {.role = ModuleRole::kScript}, {});
  change_weights(context, id, {.device = device, .dtype = Dtype::kUnknown});
  return Value::object(id);
}

std::optional<Value> call_module_method(Context& context, ObjectId id, const Call& call) {
  const std::string_view name = call.name;
  const Value self = Value::object(id);
  const ModuleRole role = context.heap[id].module->role;
  if (name == "operator()") return context.call_method(self, "forward", call.arguments);
  if (is_one_of(name, "forward any_forward run_method") && role != ModuleRole::kBase) {
    return run_forward(context, id, call.arguments);
  }
  if (name == "register_module" || name == "replace_module") {
    adopt(context, id, call.argument(1));
    return call.argument(1);
  }
  if (name == "register_parameter" || name == "register_buffer") {
    return register_tensor(context, id, call);
  }
  if (is_one_of(name, "push_back extend insert append update") && role != ModuleRole::kBase) {
    for (const Operand& argument : call.arguments) add_member(context, id, argument.value);
    return Value{};
  }
  if (name == "to") {
    Options change = options_in(call.arguments);
    if (change == Options{}) change.device = device_named_by(call.argument(0));
    if (change.device == Device::kCpu) {
      context.recorder.record({.kind = OpKind::kOther,
                               .wait = Wait::kUnseen,
                               .name = name,
                               .input = parameters_of(context, id)},
                              Launch::kNone);
    }
    change_weights(context, id, change);
    return Value{};
  }
  if (name.ends_with("parameters") || name.ends_with("buffers")) {
    if (name == "reset_parameters") {
      context.recorder.note(OpKind::kLoadModel, id);
      return Value{};
    }
    context.heap[id].is_looked_after = true;
    Tensor each = parameters_of(context, id);
    if (name.ends_with("buffers")) each.role = TensorRole::kBuffer;
    Value list = context.heap.make_sequence_of(each);
    if (name.starts_with("named_")) context.heap.first(list)->kind = ObjectKind::kMap;
    return list;
  }
  if (is_one_of(name, "modules children named_modules named_children")) {
    return list_modules(context, id, call);
  }
  if (is_one_of(name, "clone deepcopy")) {
    Value twin = Value::object(clone_module(context, id));
    change_weights(context, twin.objects().front(), options_in(call.arguments));
    return twin;
  }
  if (is_one_of(name, "as copy shared_from_this get_method") ||
      (is_one_of(name, "ptr get") && call.arguments.empty())) {
    Value same = self;
    same.may_be_null = name == "as";
    return same;
  }
  if (name == "ptr") return context.store.read(context.heap.elements(self, call.argument(0)));
  if (name == "train" || name == "eval") {
    set_training_mode(context, id, call);
    return Value{};
  }
  if (name == "zero_grad") context.recorder.note(OpKind::kZeroGrad);
  if (name == "apply" && !call.arguments.empty()) {
    // The module stands for each of its parts.
    const Site site = context.recorder.site;
    context.call_value(call.argument(0), {{self}});
    context.recorder.site = site;
  }
  if (is_one_of(name, "apply load reset")) context.recorder.note(OpKind::kLoadModel, id);
  if (is_one_of(name, "zero_grad is_training apply name save load reset")) return Value{};
  return std::nullopt;
}

}  // namespace trainlint::analysis
