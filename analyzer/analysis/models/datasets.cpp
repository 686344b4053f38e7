#include "analyzer/analysis/models/datasets.h"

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

}  // namespace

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
  const auto part = [&](int index) -> Value {
    const Value one = context.store.read(context.heap.elements(sample, Value::number(index)));
    // Only a transform can stack a struct of tensors.
    return one.is<Objects>() && dataset->field(kTransformed) == 0 ? one : stacked(one);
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
  context.heap.first(loader)->kind.get<Container>().made_by = context.recorder.record(
      {.kind = OpKind::kMakeLoader, .detail = NewLoader{workers_of(context, call)}}, Launch::kNone);
  return loader;
}

}  // namespace trainlint::analysis
