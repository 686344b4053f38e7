#include "analyzer/frontend/library_types.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSwitch.h>

namespace trainlint::frontend {
namespace {

using ir::TypeKind;
using ir::Wrapper;

TypeKind kind_of(llvm::StringRef name) {
  return llvm::StringSwitch<TypeKind>(name)
      .Cases({"at::Tensor", "at::TensorBase"}, TypeKind::kTensor)
      .Cases({"c10::Device", "c10::DeviceType"}, TypeKind::kDevice)
      .Cases({"c10::ScalarType", "caffe2::TypeMeta"}, TypeKind::kDtype)
      .Case("c10::TensorOptions", TypeKind::kOptions)
      .Cases({"std::basic_string", "std::basic_string_view"}, TypeKind::kText)
      .Cases({"std::vector", "std::deque", "std::list", "std::array", "std::span", "std::queue",
              "std::stack", "std::set", "std::unordered_set", "std::initializer_list",
              "c10::ArrayRef", "c10::List", "c10::IListRef", "c10::SmallVector"},
             TypeKind::kSequence)
      .Cases({"std::map", "std::unordered_map", "torch::OrderedDict", "c10::Dict"}, TypeKind::kMap)
      .Cases({"std::tuple", "std::pair"}, TypeKind::kTuple)
      .Cases({"std::function", "std::move_only_function", "c10::function_ref"}, TypeKind::kFunction)
      .Default(TypeKind::kClass);
}

Wrapper wrapper_of(llvm::StringRef name) {
  return llvm::StringSwitch<Wrapper>(name)
      .Cases({"std::shared_ptr", "std::weak_ptr", "std::reference_wrapper", "c10::intrusive_ptr"},
             Wrapper::kPointer)
      .Case("std::unique_ptr", Wrapper::kOwner)
      .Cases({"std::optional", "c10::optional", "std::expected", "std::future"}, Wrapper::kOptional)
      .Case("torch::nn::ModuleHolder", Wrapper::kModuleHolder)
      .Default(Wrapper::kNone);
}

}  // namespace

ir::Type wrapped(ir::Type inner, Wrapper wrapper) {
  inner.wrapper = wrapper;
  inner.is_reference = false;
  return inner;
}

ir::Type library_type(std::string_view qualified_name, std::span<const ir::TypeId> arguments,
                      std::span<const ir::Type> types) {
  const auto argument = [&](size_t i) { return i < arguments.size() ? arguments[i] : 0; };
  if (qualified_name == "std::atomic") return types[argument(0)];
  if (const Wrapper wrapper = wrapper_of(qualified_name); wrapper != Wrapper::kNone) {
    return wrapped(types[argument(0)], wrapper);
  }
  ir::Type type{.kind = kind_of(qualified_name)};
  if (type.kind == TypeKind::kSequence) type.arguments = {argument(0)};
  type.is_view = llvm::is_contained(
      {"std::span", "std::initializer_list", "c10::ArrayRef", "c10::IListRef", "c10::List"},
      qualified_name);
  if (type.kind == TypeKind::kMap) type.arguments = {argument(1)};
  if (type.kind == TypeKind::kTuple) type.arguments.assign(arguments.begin(), arguments.end());
  if (type.kind == TypeKind::kClass) {
    type.name = qualified_name;
    type.is_library = true;
  }
  return type;
}

bool is_forwarding_factory(std::string_view qualified_name) {
  return qualified_name == "std::make_shared" || qualified_name == "std::make_unique" ||
         qualified_name == "std::make_optional" || qualified_name == "c10::make_intrusive" ||
         qualified_name == "torch::make_unique";
}

}  // namespace trainlint::frontend
