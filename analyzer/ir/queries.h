#pragma once

#include <algorithm>
#include <string_view>

#include "analyzer/ir/unit.h"

// Questions about nodes and types. Only these depend on the order of the enumerators.
namespace trainlint::ir {

/// The name of a kGlobal that asks whether the template's argument of that `number` is the type
/// in its `signature`.
inline constexpr std::string_view kTypeTest = "(is the same type)";

/// Whether `root` or anything under it passes the test.
template <typename Test>
bool contains(const Node& root, const Test& test) {
  return test(root) ||
         std::ranges::any_of(root.children, [&](const Node& node) { return contains(node, test); });
}

/// Of a function, a method or a constructor.
constexpr bool is_call(Kind kind) { return kind >= Kind::kCall && kind <= Kind::kConstruct; }
constexpr bool is_statement(Kind kind) { return kind >= Kind::kBlock; }
/// A branch, a loop or a jump.
constexpr bool is_control_flow(Kind kind) { return kind >= Kind::kIf; }

constexpr bool is_number(TypeKind kind) {
  return kind >= TypeKind::kBool && kind <= TypeKind::kFloating;
}
/// Nothing, a number or text.
constexpr bool is_plain(TypeKind kind) {
  return kind >= TypeKind::kVoid && kind <= TypeKind::kText;
}
/// TensorOptions or one of its parts.
constexpr bool is_option(TypeKind kind) {
  return kind >= TypeKind::kDevice && kind <= TypeKind::kOptions;
}
/// A class, a container or a callable.
constexpr bool is_object(TypeKind kind) { return kind >= TypeKind::kClass; }
constexpr bool is_container_or_callable(TypeKind kind) { return kind > TypeKind::kClass; }

}  // namespace trainlint::ir
