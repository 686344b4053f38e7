#include "analyzer/analysis/models/opencv.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <array>

#include "analyzer/analysis/models/raw_memory.h"

namespace trainlint::analysis {
namespace {

constexpr Element kByte{Dtype::kInteger, 1};
constexpr unsigned kDepthBits = 3;

struct Depth {
  llvm::StringRef name;
  Element element;
};
// In the order of their codes.
constexpr auto kDepths = std::to_array<Depth>({{"8U", kByte},
                                               {"8S", kByte},
                                               {"16U", {Dtype::kInteger, 2}},
                                               {"16S", {Dtype::kInteger, 2}},
                                               {"32S", {Dtype::kInteger, 4}},
                                               {"32F", {Dtype::kFloat, 4}},
                                               {"64F", {Dtype::kDouble, 8}},
                                               {"16F", {Dtype::kFp16, 2}}});

/// The channels and element type for a code such as `CV_32FC3`.
Image of_type(const Value& type) {
  // OpenCV 5 has five bits for the depth. In 4, codes from 32 would mean over four channels.
  constexpr double kFirstOfVersion5 = 32;
  constexpr double kLargest = 128;
  const double code = type.constant().value_or(-1);
  if (code < 0 || code >= kLargest) return {};
  const unsigned bits = code >= kFirstOfVersion5 ? 5 : kDepthBits;
  const unsigned depth = static_cast<unsigned>(code) % (1U << bits);
  return {static_cast<uint8_t>((static_cast<unsigned>(code) >> bits) + 1),
          depth < kDepths.size() ? kDepths.at(depth).element : Element{}};
}

Image allocate(Context& context, const Image& like) {
  return context.buffers.make_image(like.channels, like.element);
}

llvm::StringRef constant_name(const Call& call, size_t index) {
  const ir::Node* node = index < call.arguments.size() ? call.arguments[index].node : nullptr;
  return node != nullptr && node->kind == ir::Kind::kGlobal ? llvm::StringRef(node->name) : "";
}

/// An output keeps its memory if its size stays, so it also keeps its owners.
void write_output(Context& context, const Operand& output, Image written) {
  const Image& old = output.value.or_default<Image>();
  written.pixels = old.pixels;
  written.access = old.access;
  context.buffers.retype(written);
  if (output.value.is<Image>() || output.value.is<Unknown>()) {
    for (const CellId cell : output.place)
      context.store.write(cell, output.place.size() == 1 ? written : Image{});
  }
}

const Image& source_of(const Call& call) { return call.argument(0).or_default<Image>(); }

Modelled read_image(Context& context, const Call& call) {
  const llvm::StringRef flag = constant_name(call, 1);
  const std::optional<double> code = call.arguments.size() > 1 ? call.argument(1).constant() : 1;
  if (code == 1 || flag.ends_with("_COLOR")) return allocate(context, {3, kByte});
  return allocate(context, code == 0 || flag.ends_with("_GRAYSCALE") ? Image{1, kByte} : Image{});
}

/// Its result has four dimensions and one channel.
Modelled make_blob(Context& context, const Call& call) {
  constexpr size_t kArgumentsBeforeDepth = 6;
  const Image blob{
      1, call.arguments.size() <= kArgumentsBeforeDepth ? Element{Dtype::kFloat, 4} : Element{}};
  if (!call.argument(1).is<Image>()) return allocate(context, blob);
  write_output(context, call.arguments[1], {.channels = 1});
  return Value{};
}

Modelled make_filled(Context& context, const Call& call) {
  return allocate(context, of_type(call.argument(call.arguments.size() - 1)));
}

Modelled keep_type(Context& context, const Call& call) {
  if (call.arguments.size() > 1) write_output(context, call.arguments[1], source_of(call));
  return Value{};
}

Modelled convert_colours(Context& context, const Call& call) {
  static const torch::NameTable<uint8_t> spaces = {
      {1, "GRAY"}, {3, "RGB BGR HSV Lab YCrCb YUV"}, {4, "RGBA BGRA"}};
  const uint8_t* channels = spaces.find(constant_name(call, 2).rsplit('2').second);
  if (call.arguments.size() > 1) {
    write_output(context, call.arguments[1],
                 {channels != nullptr ? *channels : uint8_t{0}, source_of(call).element});
  }
  return Value{};
}

Modelled extract_channel(Context& context, const Call& call) {
  if (call.arguments.size() > 1)
    write_output(context, call.arguments[1], {1, source_of(call).element});
  return Value{};
}

const Image& self_of(const Call& call) { return *call.self.value.as<Image>(); }

Value pixels_of(Context& context, const Operand& matrix) {
  const Image& image = *matrix.value.as<Image>();
  if (matrix.place.empty()) context.buffers.note_temporary(image.pixels);
  // A branch may have left the matrix with either of two types.
  if (const Image last = context.buffers.image_in(image.pixels);
      last.element != image.element || last.channels != image.channels) {
    context.buffers.retype(
        {common(last.channels, image.channels), common(last.element, image.element), image.pixels});
  }
  return Pointer{.buffer = image.pixels, .access = image.access};
}

Modelled pixels(Context& context, const Call& call) { return pixels_of(context, call.self); }

Modelled channel_count(Context& /*context*/, const Call& call) {
  return self_of(call).channels != 0 ? Value::number(self_of(call).channels) : Scalar{};
}

Modelled clone(Context& context, const Call& call) { return allocate(context, self_of(call)); }

Modelled copy_to(Context& context, const Call& call) {
  if (!call.arguments.empty()) write_output(context, call.arguments[0], self_of(call));
  return Value{};
}

Modelled convert_to(Context& context, const Call& call) {
  if (!call.arguments.empty())
    write_output(context, call.arguments[0],
                 {self_of(call).channels, of_type(call.argument(1)).element});
  return Value{};
}

}  // namespace

bool is_matrix_proxy(std::string_view class_name) {
  return torch::is_one_of(class_name, "cv::_InputArray cv::_OutputArray cv::_InputOutputArray");
}

std::optional<double> matrix_type_named(std::string_view macro) {
  llvm::StringRef name = macro;
  if (!name.consume_front("CV_")) return std::nullopt;
  const auto [depth_name, count] = name.split('C');
  const auto* depth = std::ranges::find(kDepths, depth_name, &Depth::name);
  unsigned channels = 1;
  if (depth == kDepths.end() || (name.contains('C') && count.getAsInteger(10, channels)) ||
      channels - 1 > 3)
    return std::nullopt;
  return static_cast<double>((depth - kDepths.begin()) + ((channels - 1) << kDepthBits));
}

Value construct_matrix(Context& context, llvm::ArrayRef<Operand> arguments) {
  if (arguments.empty()) return allocate(context, {});
  if (arguments.size() == 1 && arguments[0].value.is<Image>()) return arguments[0].value;
  for (const Operand& argument : arguments) context.buffers.give_away(argument.value);
  const auto* data =
      llvm::find_if(arguments.drop_front(), [](const Operand& o) { return o.value.is<Pointer>(); });
  if (data == arguments.end()) {
    const ir::Node* fill = arguments.back().node;
    if (arguments.size() > 2 && fill != nullptr &&
        (fill->name.ends_with("Scalar") || context.type_of(fill->type).name == "cv::Scalar_")) {
      arguments = arguments.drop_back();
    }
    // Anything else after the type may be a pointer that was not understood.
    const bool has_only_size =
        arguments.size() == 3 ? arguments[0].value.is<Scalar>() && arguments[1].value.is<Scalar>()
                              : arguments.size() == 2 && !arguments[0].value.is<Image>() &&
                                    !arguments[0].value.is<Objects>();
    return has_only_size && arguments.back().value.constant()
               ? allocate(context, of_type(arguments.back().value))
               : Image{};
  }
  Image image = of_type(std::prev(data)->value);
  image.access = data->value.as<Pointer>()->access;
  if (const ObjectId other = data->value.as<Pointer>()->buffer)
    context.buffers.forget_channels(other);
  note_pointer_use(context, data->value,
                   {.kind = PointerUse::Kind::kMakeImage,
                    .image_channels = image.channels,
                    .is_given_strides = std::next(data) != arguments.end()});
  return image;
}

Modelled call_opencv_function(Context& context, const Call& call) {
  static const Models functions = {
      {read_image, "imread imdecode"},
      {make_blob, "blobFromImage blobFromImages"},
      {keep_type,
       "resize flip rotate transpose warpAffine warpPerspective copyMakeBorder GaussianBlur "
       "medianBlur blur"},
      {convert_colours, "cvtColor"},
      {extract_channel, "extractChannel"},
      {yield_unknown, "imwrite imshow imencode rectangle circle line putText"},
  };
  const bool has_image =
      llvm::any_of(call.arguments, [](const Operand& o) { return o.value.is<Image>(); });
  const std::string_view name = torch::leaf_of(call.name);
  const bool is_unqualified =
      call.node != nullptr && call.node->has(ir::kUnresolved) &&
      (name == call.name || call.name.starts_with("dnn::") || call.name.starts_with("Mat::"));
  const bool is_known = functions.find(name) != nullptr && (has_image || name.starts_with("im"));
  if (call.name.ends_with("Mat::zeros") || call.name.ends_with("Mat::ones"))
    return make_filled(context, call);
  if (!call.name.starts_with("cv::") && !(is_unqualified && is_known)) return std::nullopt;
  if (!has_image && functions.find(name) == nullptr) return std::nullopt;

  note_pointers_handed(context, call, call.arguments);
  if (Modelled result = apply_model(functions, context, call)) return result;
  // Any other may write to any of its arguments.
  for (const Operand& argument : call.arguments) {
    if (argument.value.is<Image>()) write_output(context, argument, {});
    for (const CellId cell : argument.value.is<Image>() ? Place{} : argument.place)
      context.heap.forget(cell);
  }
  return Value{};
}

Value call_matrix_method(Context& context, const Call& call) {
  static const Models queries = {
      {channel_count, "channels"},
      {pixels, "ptr"},
      {yield_unknown, "empty size type depth total elemSize isContinuous"},
  };
  static const Models readers = {
      {clone, "clone"},
      {copy_to, "copyTo"},
      {convert_to, "convertTo"},
      {yield_unknown, "at setTo"},
  };
  if (Modelled result = apply_model(queries, context, call)) return *result;
  note_pointer_use(context, call.self.value, {});
  if (Modelled result = apply_model(readers, context, call)) return *result;
  // The rest may share the pixels, as a region does, or replace them.
  context.buffers.give_away(call.self.value);
  for (const CellId cell : call.self.place) context.heap.forget(cell);
  return {};
}

Value matrix_field(Context& context, const Operand& matrix, std::string_view name) {
  if (name == "data") return pixels_of(context, matrix);
  return name == "rows" || name == "cols" ? Value(Scalar{}) : Value{};
}

}  // namespace trainlint::analysis
