#pragma once

#include <compare>
#include <cstdint>

namespace trainlint::torch {

/// A release of LibTorch. The default is newer than any, and stands for one that is not known.
struct Version {
  uint16_t major = UINT16_MAX;
  uint16_t minor = 0;
  auto operator<=>(const Version&) const = default;
};

/// The releases for which a fact holds, both ends included.
struct Versions {
  Version first{0, 0};
  Version last;

  [[nodiscard]] constexpr bool include(Version version) const {
    return first <= version && version <= last;
  }
};

constexpr Versions since(uint16_t major, uint16_t minor) { return {.first = {major, minor}}; }
constexpr Versions until(uint16_t major, uint16_t minor) { return {.last = {major, minor}}; }

}  // namespace trainlint::torch
