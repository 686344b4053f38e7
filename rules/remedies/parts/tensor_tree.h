#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "basics.h"

namespace trainlint {
namespace detail {

/// Meets what a value holds, in order.
struct TreeVisitor {
  std::function<void(torch::Tensor&)> tensor;
  std::function<void(int64_t)> length = [](int64_t) {};
  std::function<void(int64_t)> setting = [](int64_t) {};  ///< A number, a flag or a string.
};

/// How to reach the tensors inside a value of this type.
template <typename Value, typename = void>
struct Tree : std::false_type {};

template <typename Value>
void walk(Value& value, const TreeVisitor& visitor) {
  Tree<Value>::walk(value, visitor);
}

template <bool... Flags>
using AllOf = std::is_same<std::integer_sequence<bool, true, Flags...>,
                           std::integer_sequence<bool, Flags..., true>>;

template <>
struct Tree<torch::Tensor> : std::true_type {
  static void walk(torch::Tensor& tensor, const TreeVisitor& visitor) { visitor.tensor(tensor); }
};

template <typename Number>
struct Tree<Number,
            std::enable_if_t<std::is_arithmetic<Number>::value || std::is_enum<Number>::value>>
    : std::integral_constant<bool, sizeof(Number) <= sizeof(int64_t)> {
  static void walk(Number number, const TreeVisitor& visitor) {
    int64_t bits = 0;
    std::memcpy(&bits, &number, sizeof number);
    visitor.setting(bits);
  }
};

template <typename Hashed>
struct Tree<Hashed, std::enable_if_t<std::is_same<Hashed, std::string>::value ||
                                     std::is_same<Hashed, torch::Device>::value>> : std::true_type {
  static void walk(const Hashed& value, const TreeVisitor& visitor) {
    visitor.setting(static_cast<int64_t>(std::hash<Hashed>()(value)));
  }
};

template <typename Part>
struct Tree<std::vector<Part>, std::enable_if_t<!std::is_same<Part, bool>::value>>
    : AllOf<Tree<Part>::value> {
  static void walk(std::vector<Part>& parts, const TreeVisitor& visitor) {
    visitor.length(static_cast<int64_t>(parts.size()));
    for (Part& part : parts) detail::walk(part, visitor);
  }
};

/// std::optional, and c10::optional where that is a class of its own.
template <template <typename> class Optional, typename Part>
struct Tree<Optional<Part>, decltype(void(std::declval<Optional<Part>>().has_value()))>
    : AllOf<Tree<Part>::value> {
  static void walk(Optional<Part>& part, const TreeVisitor& visitor) {
    visitor.length(part.has_value() ? 1 : 0);
    if (part.has_value()) detail::walk(*part, visitor);
  }
};

template <typename First, typename Second>
struct Tree<std::pair<First, Second>> : AllOf<Tree<First>::value, Tree<Second>::value> {
  static void walk(std::pair<First, Second>& pair, const TreeVisitor& visitor) {
    detail::walk(pair.first, visitor);
    detail::walk(pair.second, visitor);
  }
};

template <typename... Parts>
struct Tree<std::tuple<Parts...>> : AllOf<Tree<Parts>::value...> {
  static void walk(std::tuple<Parts...>& tuple, const TreeVisitor& visitor) {
    walk(tuple, visitor, std::index_sequence_for<Parts...>());
  }
  template <size_t... Indices>
  static void walk(std::tuple<Parts...>& tuple, const TreeVisitor& visitor,
                   std::index_sequence<Indices...> /*indices*/) {
    (void)std::initializer_list<int>{(detail::walk(std::get<Indices>(tuple), visitor), 0)...};
  }
};

template <typename Data, typename Target>
struct Tree<torch::data::Example<Data, Target>> : AllOf<Tree<Data>::value, Tree<Target>::value> {
  static void walk(torch::data::Example<Data, Target>& example, const TreeVisitor& visitor) {
    detail::walk(example.data, visitor);
    detail::walk(example.target, visitor);
  }
};

template <typename Data>
struct Tree<torch::data::Example<Data, torch::data::example::NoTarget>> : AllOf<Tree<Data>::value> {
  static void walk(torch::data::Example<Data, torch::data::example::NoTarget>& example,
                   const TreeVisitor& visitor) {
    detail::walk(example.data, visitor);
  }
};

/// Puts the tensors into the value's places for tensors, in order.
template <typename Value>
Value filled(Value value, const Tensors& tensors) {
  size_t next = 0;
  walk(value, {[&](torch::Tensor& place) { place = tensors.at(next++); }});
  return value;
}

}  // namespace detail
}  // namespace trainlint
