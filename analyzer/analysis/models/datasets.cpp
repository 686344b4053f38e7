#include "analyzer/analysis/models/datasets.h"

#include "analyzer/analysis/models/batches.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

Tensor stacked(const Value& sample) {
  const auto* tensor = sample.as<Tensor>();
  const bool on_gpu = tensor != nullptr && tensor->device == Device::kGpu;
  return {{.device = on_gpu ? Device::kGpu : Device::kCpu,
           .dtype = tensor != nullptr && tensor->dtype == Dtype::kFloat ? Dtype::kFloat
                                                                        : Dtype::kUnknown,
           .layout = Layout::kContiguous,
           .pinning = Pinning::kPageable}};
}

std::optional<double> workers_of(Context& context, const Call& call) {
  if (call.arguments.size() < 2 || call.arguments.back().value.is<Scalar>()) return 0;
  const Object* settings = context.heap.first(call.arguments.back().value);
  if (settings == nullptr) return std::nullopt;
  const CellId workers = settings->field("workers");
  return workers != 0 ? context.store.read(workers).constant() : 0;
}

/// Follows members, captures and pointers.
void add_reachable(Context& context, const Value& value, BuiltLoader& loader) {
  const auto add = [&](CellId cell) {
    if (llvm::is_contained(loader.cells, cell)) return;
    loader.cells.push_back(cell);
    add_reachable(context, context.store.read(cell), loader);
  };
  if (const auto* pointer = value.as<Pointer>()) llvm::for_each(pointer->target, add);
  for (const ObjectId id : value.objects()) {
    const Object& object = context.heap[id];
    loader.objects.push_back(id);
    for (const auto& field : object.fields) add(field.second);
    for (const Item& item : object.items) add(item.cell);
    if (!object.closure()) continue;
    for (const auto& captured : object.closure()->captured) llvm::for_each(captured.second, add);
  }
}

BuiltLoader describe_loader(Context& context, const Value& dataset, OpId made_by) {
  BuiltLoader loader{.made_by = made_by, .is_known = dataset.is<Objects>()};
  for (const ObjectId id : dataset.objects()) {
    const Object& object = context.heap[id];
    // Workers share a stateful dataset, and each get a copy of any other.
    if (!object.library_class.starts_with("torch::data::datasets::") ||
        object.library_class.ends_with("StatefulDataset")) {
      loader.is_known = false;
    }
    if (object.record) loader.classes.push_back(object.record);
    for (const CellId cell : context.heap.elements(context.heap.read_field(id, kTransformed))) {
      const Object* transform = context.heap.first(context.store.read(cell));
      if (transform != nullptr && transform->record) {
        loader.classes.push_back(transform->record);
      } else if (transform != nullptr && transform->closure()) {
        loader.functions.push_back(transform->closure()->code);
      } else {
        loader.is_known = false;
      }
    }
  }
  add_reachable(context, dataset, loader);
  return loader;
}

}  // namespace

Modelled make_library_dataset(Context& context, std::string_view class_name) {
  if (!torch::is_one_of(class_name,
                        "torch::data::datasets::MNIST torch::data::datasets::TensorDataset")) {
    return std::nullopt;
  }
  const ObjectId id = context.heap.create(Record{});
  context.heap[id].library_class = class_name;
  return Value::object(id);
}

Value add_transform(Context& context, const Call& call) {
  const CellId list = context.heap.field(call.receiver(), kTransformed,
                                         context.heap.make(ContainerKind::kSequence, {}));
  const ir::Type* type = call.arguments.empty() ? nullptr : call.arguments.front().type;
  const bool is_builtin = type != nullptr && type->is_library &&
                          torch::is_one_of(torch::leaf_of(type->name), "Stack Normalize");
  if (!is_builtin)
    context.heap.append(context.store.read(list).objects().front(), call.argument(0));
  return call.self.value;
}

Value make_example(Context& context, const Value& data, const Value& target) {
  Value example = context.heap.make(ContainerKind::kTuple, {data, target});
  Object& object = *context.heap.first(example);
  object.fields = {{"data", object.items[0].cell}, {"target", object.items[1].cell}};
  return example;
}

Value make_data_loader(Context& context, const Call& call) {
  Value sample;
  bool is_whole_batch = false;
  const Object* dataset = context.heap.first(call.argument(0));
  if (dataset != nullptr && dataset->record) {
    // The loader calls it later and on its own terms, so only its result is of interest.
    const ModeValues modes = context.recorder.get_all();
    context.recorder.begin_exploring();
    sample = context.call_method(call.argument(0), "get", {{Scalar{}}});
    is_whole_batch = sample.is<Unknown>();
    if (is_whole_batch) sample = context.call_method(call.argument(0), "get_batch", {Operand{}});
    context.recorder.end_exploring();
    context.recorder.set_all(modes);
  }
  const Dim count = Dim::named(context.recorder.new_symbol());
  const auto part = [&](int index) -> Value {
    const Value one = context.store.read(context.heap.elements(sample, Value::number(index)));
    // Only a transform can stack a struct of tensors.
    return one.is<Objects>() && dataset != nullptr && dataset->field(kTransformed) == 0
               ? one
               : describe_batch(context, dataset, index, one, stacked(one), count);
  };
  const Object* custom = context.heap.first(sample);
  Value batch = sample;
  if (custom == nullptr || !custom->record) {
    batch = make_example(context, part(0), part(1));
  } else if (!is_whole_batch && dataset->field(kTransformed) == 0) {
    batch = context.heap.make_sequence_of(sample);
  }
  Value loader = context.heap.make_sequence_of(batch);
  context.heap.first(loader)->library_class = kLoaderClass;
  const OpId made_by = context.recorder.record(
      {.kind = OpKind::kMakeLoader, .detail = NewLoader{workers_of(context, call)}}, Launch::kNone);
  context.heap.first(loader)->kind.get<Container>().made_by = made_by;
  if (made_by != 0) {
    context.recorder.run().loaders.push_back(describe_loader(context, call.argument(0), made_by));
  }
  return loader;
}

}  // namespace trainlint::analysis
