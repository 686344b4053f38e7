#include "analyzer/analysis/models/raw_memory.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/conventions.h"
#include "analyzer/analysis/models/autograd.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/ir/queries.h"

namespace trainlint::analysis {
namespace {

using ir::Kind;
using ir::TypeKind;

const ir::Node& without_void_casts(Context& context, const ir::Node& pointer) {
  const ir::Node* typed = &pointer;
  while (typed->kind == Kind::kCast && context.type_of(typed->type).kind == TypeKind::kVoid)
    typed = typed->children.data();
  return *typed;
}

Element element_of(Context& context, const ir::Node& pointer) {
  const ir::Type* type = &context.type_of(pointer.type);
  // Code that Clang dropped has only the types of its variables.
  if (pointer.type == 0 && pointer.kind == Kind::kMethodCall && pointer.name == "data") {
    type = &context.type_of(pointer.children[0].type);
  }
  while (type->kind == TypeKind::kSequence && !type->arguments.empty()) {
    if (type->wrapper != ir::Wrapper::kNone) return {};
    type = &context.type_of(type->arguments[0]);
  }
  if (type->bytes <= 1) return {};  // Bytes may hold anything.
  if (type->kind == TypeKind::kInteger) return {Dtype::kInteger, type->bytes};
  return {type->bytes == 4 ? Dtype::kFloat : Dtype::kDouble, type->bytes};
}

bool mentions(const ir::Node& root, std::string_view member) {
  return ir::contains(root, [&](const ir::Node& node) {
    return (node.kind == Kind::kField || node.kind == Kind::kMethodCall) && node.name == member;
  });
}

/// Whether the function may rule a matrix's type out before it gets here:
///     if (image.channels() == 1) return wrap_gray(image);
bool tests_matrix_type(const ir::Function* function) {
  const auto asks_for_type = [](const ir::Node& node) {
    return node.kind == Kind::kMethodCall && node.children.size() == 1 &&
           torch::is_one_of(node.name, "channels depth type elemSize");
  };
  return function != nullptr && ir::contains(function->body, [&](const ir::Node& node) {
           const bool tests =
               node.kind == Kind::kSwitch ||
               (node.kind == Kind::kBinary && torch::is_one_of(node.name, "== != < > <= >="));
           return tests && llvm::any_of(node.children, asks_for_type);
         });
}

/// Whether the sizes count the buffer's bytes, as for serializing or unpacking it:
///     torch::from_blob(values.data(), {count * 4}, torch::kByte);
///     torch::from_blob(packed_pixels.data(), {rows, columns, 4}, torch::kByte);
bool counts_bytes(const Loan& loan, const ir::Node* sizes) {
  const auto multiplies = [](const ir::Node& node) {
    return node.kind == Kind::kBinary && node.name == "*";
  };
  return loan.in_tensor.bytes == 1 &&
         ((loan.in_buffer.dtype == Dtype::kInteger &&
           loan.shape.size(-1).is(loan.in_buffer.bytes)) ||
          (loan.shape.rank == 1 && sizes != nullptr && ir::contains(*sizes, multiplies)));
}

/// The channels of an image that the sizes put before its rows and columns, or 0:
///     cv::Mat photo = cv::imread(path);
///     auto planes = torch::from_blob(photo.data, {3, photo.rows, photo.cols}, torch::kByte);
uint8_t planar_channels(const Image& image, const ir::Node& pointer, const ir::Node* sizes,
                        const Shape& shape) {
  const Dim planes = shape.size(-3);
  if (image.channels != 0) {
    const bool is_planar =
        image.channels > 1 && planes.is(image.channels) && !shape.size(-1).is(image.channels);
    return is_planar ? image.channels : 0;
  }
  // Of a matrix that was made out of sight, only the sizes tell.
  while (sizes != nullptr && sizes->children.size() == 1) sizes = sizes->children.data();
  if (sizes == nullptr || sizes->children.size() < 3 ||
      !(mentions(pointer, "data") || mentions(pointer, "ptr")))
    return 0;
  const llvm::ArrayRef<ir::Node> last = llvm::ArrayRef(sizes->children).take_back(3);
  const auto of_same_matrix = [&](const ir::Node& size) {
    return ir::contains(size, [&](const ir::Node& matrix) {
      return matrix.kind == Kind::kLocal && ir::contains(pointer, [&](const ir::Node& node) {
               return node.kind == Kind::kLocal && node.slot() == matrix.slot();
             });
    });
  };
  if (!mentions(last[1], "rows") || !mentions(last[2], "cols") || !of_same_matrix(last[1]) ||
      !of_same_matrix(last[2]))
    return 0;
  if (planes.is(3) || planes.is(4)) return static_cast<uint8_t>(*planes.constant());
  return mentions(last[0], "channels") ? 1 : 0;
}

bool works_on_host(const Call& call) {
  const bool is_standard =
      call.name.starts_with("std::") || call.name.starts_with("mem") ||
      (call.node != nullptr && call.node->has(ir::kLibrary) &&
       (call.node->kind == Kind::kCall ? call.name.find("::") == std::string_view::npos
                                       : call.node->owner.starts_with("std::")));
  return is_standard && follows(call.name, Convention::kTouchesMemory);
}

}  // namespace

LoanId lend_buffer(Context& context, llvm::ArrayRef<Operand> operands, const Tensor& result) {
  const Value& data = operands[0].value;
  const ObjectId buffer =
      data.objects().size() == 1 ? data.objects().front() : data.or_default<Pointer>().buffer;
  const Image image = context.buffers.image_in(buffer);
  Loan loan{
      .site = context.recorder.site, .scope = context.recorder.scope(), .shape = result.shape()};
  note_pointer_use(context, data,
                   {.kind = PointerUse::Kind::kHandOver,
                    .is_given_strides = result.strides != Strides::kContiguous});

  const llvm::ArrayRef<Operand> rest = operands.drop_front(std::min<size_t>(operands.size(), 2));
  const Options options = options_in(rest);
  const bool has_unknown =
      llvm::any_of(rest, [](const Operand& o) { return o.value.is<Unknown>(); });
  loan.has_default_dtype =
      !options.dtype && !has_unknown && context.recorder.run().default_dtype == Dtype::kFloat;
  loan.in_tensor = loan.has_default_dtype ? Element{Dtype::kFloat, 4} : options.element();
  if (operands[0].node != nullptr) {
    const ir::Node& pointer = without_void_casts(context, *operands[0].node);
    const bool is_tested = tests_matrix_type(loan.site.function);
    const ir::Node* sizes = operands.size() > 1 ? operands[1].node : nullptr;
    loan.in_buffer =
        image.element.is_known() && !is_tested ? image.element : element_of(context, pointer);
    if (counts_bytes(loan, sizes)) loan.in_buffer = {};
    if (result.strides == Strides::kContiguous)
      loan.planar_channels = planar_channels(image, pointer, sizes, result);
    if (loan.planar_channels == 1 && is_tested) loan.planar_channels = 0;
  }
  // A deleter, or a lambda that holds the buffer, keeps it for as long as the tensor needs it.
  const bool is_kept =
      has_unknown || llvm::any_of(rest, [&](const Operand& operand) {
        const Object* object = context.heap.first(operand.value);
        return (object != nullptr && object->is_callable()) ||
               (operand.type != nullptr && operand.type->kind == TypeKind::kFunction);
      });
  return context.buffers.lend(is_kept ? 0 : buffer, loan);
}

Value access_memory(Context& context, const Call& call, const Tensor& tensor,
                    const torch::Operator& op) {
  note_write(context, tensor);
  Operation operation = operation_on(context, call.name, {tensor});
  operation.kind = OpKind::kRawAccess;
  operation.op = &op;
  Recorder& recorder = context.recorder;
  std::vector<Access>& accesses = recorder.run().accesses;
  accesses.push_back({recorder.site, recorder.scope(),
                      recorder.record(std::move(operation), Launch::kNone), tensor,
                      op.has(torch::kKnowsStrides)});
  // One of several possible receivers may never be given a GPU tensor.
  if (context.open_guesses > 0) accesses.back().tensor.device = torch::Device::kUnknown;
  Value memory = Pointer{.access = static_cast<AccessId>(accesses.size() - 1)};
  memory.may_be_null = call.self.value.may_be_null;
  return memory;
}

void note_pointer_use(Context& context, const Value& value, PointerUse use) {
  use.access = std::max(value.or_default<Pointer>().access, value.or_default<Image>().access);
  if (use.access == 0) return;
  if (value.is<Image>()) use.kind = PointerUse::Kind::kUseImage;
  use.site = context.recorder.site;
  use.scope = context.recorder.scope();
  context.recorder.run().pointer_uses.push_back(use);
}

Value read_through(Context& context, const Value& pointer) {
  const Access& access = context.recorder.run().accesses[pointer.or_default<Pointer>().access];
  if (access.is_accessor && access.tensor.rank != 1) return {};
  return access.operation != 0 ? Value(Scalar{.read_by = access.operation}) : Value{};
}

void note_pointers_handed(Context& context, const Call& call, llvm::ArrayRef<Operand> operands) {
  const bool is_on_host = works_on_host(call);
  if (!is_on_host && follows(call.name, Convention::kPrints)) return;
  PointerUse use{.kind = is_on_host ? PointerUse::Kind::kCopy : PointerUse::Kind::kHandOver};
  Value read;
  for (const Operand& operand : operands) {
    use.image_channels =
        std::max(use.image_channels,
                 context.buffers.image_in(operand.value.or_default<Pointer>().buffer).channels);
    if (is_on_host && read.is<Unknown>()) read = read_through(context, operand.value);
  }
  for (const Operand& operand : operands) {
    note_pointer_use(context, operand.value, use);
    const ObjectId filled = operand.value.or_default<Pointer>().buffer;
    if (filled != 0 && read.is<Scalar>() && context.heap[filled].is(ContainerKind::kSequence)) {
      context.heap[filled].has_exact_items = false;
      context.heap.append(filled, read);
    }
  }
}

}  // namespace trainlint::analysis
