#pragma once

#include <type_traits>
#include <utility>
#include <variant>

namespace trainlint::analysis {

/// A value of one of several types, each of which holds the fields of its own kind.
template <typename... Kinds>
class OneOf {
 public:
  OneOf() = default;
  template <typename Kind>
    requires(std::is_same_v<Kind, Kinds> || ...)
  OneOf(Kind kind) : held_(std::move(kind)) {}

  template <typename Kind>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Kind>(held_);
  }
  /// Null for another kind.
  template <typename Kind>
  [[nodiscard]] const Kind* as() const {
    return std::get_if<Kind>(&held_);
  }
  template <typename Kind>
  Kind* as() {
    return std::get_if<Kind>(&held_);
  }
  /// The caller knows the kind.
  template <typename Kind>
  Kind& get() {
    return std::get<Kind>(held_);
  }
  /// For another kind, every field has its default, which always means "none".
  template <typename Kind>
  [[nodiscard]] const Kind& or_default() const {
    static const Kind absent;
    return is<Kind>() ? *as<Kind>() : absent;
  }
  [[nodiscard]] size_t index() const { return held_.index(); }

  bool operator==(const OneOf&) const = default;

 private:
  std::variant<Kinds...> held_;
};

}  // namespace trainlint::analysis
