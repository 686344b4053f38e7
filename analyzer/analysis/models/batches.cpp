#include "analyzer/analysis/models/batches.h"

namespace trainlint::analysis {
namespace {

constexpr std::string_view kMnistClass = "torch::data::datasets::MNIST";
constexpr std::string_view kStacked = "(stacked)";
constexpr std::string_view kAltered = "(altered)";

Tensor mnist_example(int part) {
  constexpr double kSide = 28;
  return {Storage{.device = Device::kCpu},
          part == 0 ? Shape::of({Dim::of(1), Dim::of(kSide), Dim::of(kSide)}) : Shape{.rank = 0},
          Membership{}, Provenance{}, Memory{.strides = Strides::kContiguous}};
}

}  // namespace

void note_transform(Context& context, ObjectId dataset, const ir::Type* transform) {
  const std::string_view name = transform != nullptr ? transform->name : std::string_view();
  if (name == "torch::data::transforms::Normalize") return;
  context.heap.field(dataset, name == "torch::data::transforms::Stack" ? kStacked : kAltered);
}

Tensor describe_batch(Context& context, const Object* dataset, int part, const Value& example,
                      Tensor batch, Dim count) {
  if (dataset == nullptr || dataset->field(kStacked) == 0 || dataset->field(kAltered) != 0)
    return batch;
  const Tensor one = dataset->library_class == kMnistClass && !dataset->record
                         ? mnist_example(part)
                         : example.or_default<Tensor>();
  if (std::optional<Dims> dims = one.dims()) {
    dims->insert(dims->begin(), count);
    batch.set_shape(Shape::of(*dims));
  }
  // Examples that are permuted may stack to channels-last.
  if (one.strides == Strides::kContiguous) batch.strides = Strides::kContiguous;
  if (one.device == Device::kCpu && !context.recorder.is_exploring()) {
    batch.origin = static_cast<OpId>(context.recorder.run().operations.size());
    batch.is_carried = true;  // Each pass gets another.
  }
  return batch;
}

}  // namespace trainlint::analysis
