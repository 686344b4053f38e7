#include "analyzer/analysis/state/value.h"

#include <llvm/ADT/STLExtras.h>

namespace trainlint::analysis {
namespace {

template <typename Ids>
Ids united(Ids one, const Ids& other) {
  for (const auto id : other) {
    if (one.size() < kMostAlternatives && !llvm::is_contained(one, id)) one.push_back(id);
  }
  return one;
}

Pointer join_pointers(const Pointer& one, const Pointer& other) {
  return {.target = united(one.target, other.target),
          .buffer = common(one.buffer, other.buffer),
          .access = common(one.access, other.access)};
}

Image join_images(const Image& one, const Image& other) {
  return {common(one.channels, other.channels), common(one.element, other.element),
          common(one.pixels, other.pixels), common(one.access, other.access)};
}

Value join_present(const Value& one, const Value& other) {
  if (one.index() != other.index()) {
    // A known object or tensor says more than the unknown that it might also be.
    for (Value side : {one, other}) {
      if (auto* tensor = side.as<Tensor>()) tensor->forget_form();
      if (auto* options = side.as<Options>()) options->element_bytes = 0;
      if (side.is<Objects>() || side.is<Tensor>() || side.is<Options>()) return side;
    }
    for (const Value* side : {&one, &other}) {
      if (const auto* scalar = side->as<Scalar>()) return join(*scalar, Scalar{});
    }
    return Unknown{};
  }
  if (one.is<Scalar>()) return join(*one.as<Scalar>(), *other.as<Scalar>());
  if (one.is<Tensor>()) return join(*one.as<Tensor>(), *other.as<Tensor>());
  if (one.is<Options>()) return join(*one.as<Options>(), *other.as<Options>());
  if (one.is<Text>()) return common(*one.as<Text>(), *other.as<Text>());
  if (one.is<Objects>()) return Objects{united(one.objects(), other.objects())};
  if (one.is<Pointer>()) return join_pointers(*one.as<Pointer>(), *other.as<Pointer>());
  if (one.is<Image>()) return join_images(*one.as<Image>(), *other.as<Image>());
  // Of two queues the emptier one, since a wrong "still pending" is a false alarm.
  if (one.is<Queue>()) return one.as<Queue>()->is_pending() ? other : one;
  return one;
}

}  // namespace

std::optional<double> Value::constant() const {
  const auto* scalar = as<Scalar>();
  return scalar != nullptr ? scalar->constant : std::nullopt;
}

ObjectIds Value::objects() const {
  const auto* held = as<Objects>();
  return held != nullptr ? held->ids : ObjectIds();
}

Value join(const Value& one, const Value& other) {
  if (one == other) return one;
  const bool has_null = one.is<Null>() || other.is<Null>();
  Value result = one.is<Null>() ? other : one;
  if (!has_null) result = join_present(one, other);
  result.may_be_null = one.may_be_null || other.may_be_null || one.index() != other.index();
  return result;
}

}  // namespace trainlint::analysis
