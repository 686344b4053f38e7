#include "analyzer/analysis/state/value.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace trainlint::analysis {
namespace {

template <typename T>
T common(const T& one, const T& other, const T& otherwise = {}) {
  return one == other ? one : otherwise;
}

Device join_property(Device one, Device other) {
  return one == Device::kGpu || other == Device::kGpu ? Device::kGpu : common(one, other);
}

Dtype join_property(Dtype one, Dtype other) {
  if (torch::is_half(one) && torch::is_half(other)) return std::max(one, other);
  if (torch::is_half(one)) return one;
  return torch::is_half(other) ? other : common(one, other);
}

Layout join_property(Layout one, Layout other) {
  const bool either = one == Layout::kChannelsLast || other == Layout::kChannelsLast;
  return either ? Layout::kChannelsLast : common(one, other);
}

bool join_property(bool one, bool other) { return one || other; }

template <typename T>
std::optional<T> join_property(std::optional<T> one, std::optional<T> other) {
  if (one && other) return join_property(*one, *other);
  return one ? one : other;
}

Value join_alike(const Scalar& one, const Scalar& other) {
  // A constant on one side does not make an interval test on the other any less of one.
  const Scalar& varying = one.constant ? other : one;
  const bool has_constant = one.constant || other.constant;
  Scalar result{.constant = common(one.constant, other.constant),
                .counter_of = std::max(one.counter_of, other.counter_of),
                .reading = std::max(one.reading, other.reading),
                .interval = std::max(one.interval, other.interval),
                .read_by = std::max(one.read_by, other.read_by),
                .sources = one.sources,
                .odds = has_constant ? varying.odds : common(one.odds, other.odds),
                .is_remainder = one.is_remainder || other.is_remainder,
                .is_quotient = one.is_quotient || other.is_quotient,
                .is_comparison = one.is_comparison || other.is_comparison,
                .when_signalled = has_constant ? varying.when_signalled
                                               : common(one.when_signalled, other.when_signalled)};
  for (const CellId source : other.sources) result.add_source(source);
  return result;
}

Value join_alike(const Options& one, const Options& other) {
  return Options{join_property(one.device, other.device), join_property(one.dtype, other.dtype),
                 join_property(one.layout, other.layout), join_property(one.pinned, other.pinned),
                 join_property(one.requires_grad, other.requires_grad)};
}

Value join_alike(const Tensor& one, const Tensor& other) {
  const bool pinned = one.pinning == Pinning::kPinned || other.pinning == Pinning::kPinned;
  return Tensor{.device = join_property(one.device, other.device),
                .dtype = join_property(one.dtype, other.dtype),
                .layout = join_property(one.layout, other.layout),
                .pinning = pinned ? Pinning::kPinned : common(one.pinning, other.pinning),
                .role = common(one.role, other.role),
                .rank = common(one.rank, other.rank, Tensor::kUnknownRank),
                .needs_grad = one.needs_grad || other.needs_grad,
                .is_activation = one.is_activation || other.is_activation,
                .from_gradient = one.from_gradient || other.from_gradient,
                .is_finite_test = one.is_finite_test || other.is_finite_test,
                .is_carried = one.is_carried || other.is_carried,
                .is_scaled = one.is_scaled || other.is_scaled,
                .is_unread = one.is_unread || other.is_unread,
                .is_empty = one.is_empty && other.is_empty,
                .last_size = common(one.last_size, other.last_size),
                .owner = common(one.owner, other.owner),
                .element_of = common(one.element_of, other.element_of),
                .origin = std::max(one.origin, other.origin)};
}

template <typename Ids>
Ids united(Ids one, const Ids& other) {
  for (const auto id : other) {
    if (one.size() < kMostAlternatives && !llvm::is_contained(one, id)) one.push_back(id);
  }
  return one;
}

Value join_present(const Value& one, const Value& other) {
  if (one.index() != other.index()) {
    // A known object or tensor says more than the unknown that it might also be.
    for (const Value* side : {&one, &other}) {
      if (side->is<Objects>() || side->is<Tensor>() || side->is<Options>()) return *side;
    }
    for (const Value* side : {&one, &other}) {
      if (const auto* scalar = side->as<Scalar>()) return join_alike(*scalar, Scalar{});
    }
    return Unknown{};
  }
  if (one.is<Scalar>()) return join_alike(*one.as<Scalar>(), *other.as<Scalar>());
  if (one.is<Tensor>()) return join_alike(*one.as<Tensor>(), *other.as<Tensor>());
  if (one.is<Options>()) return join_alike(*one.as<Options>(), *other.as<Options>());
  if (one.is<Text>()) return common(*one.as<Text>(), *other.as<Text>());
  if (one.is<Objects>()) return Objects{united(one.objects(), other.objects())};
  if (one.is<Pointer>()) {
    return Pointer{united(one.as<Pointer>()->target, other.as<Pointer>()->target)};
  }
  // Of two queues the emptier one, since a wrong "still pending" is a false alarm.
  if (one.is<Queue>()) return one.as<Queue>()->is_pending() ? other : one;
  return one;
}

}  // namespace

void Scalar::add_source(CellId cell) {
  if (cell == 0 || llvm::is_contained(sources, cell)) return;
  auto* const free = std::ranges::find(sources, 0);
  if (free != sources.end()) *free = cell;
}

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
