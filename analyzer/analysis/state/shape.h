#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "analyzer/analysis/state/ids.h"

namespace trainlint::analysis {

/// The size of one dimension: a constant, a symbol, or unknown.
class Dim {
 public:
  constexpr Dim() = default;
  /// Unknown for a number that cannot be a size.
  static Dim of(double size) {
    return Dim(size >= 0 && size <= kLargest ? static_cast<int32_t>(size) : kUnknown);
  }
  static Dim named(Symbol symbol) { return Dim(kUnknown - static_cast<int32_t>(symbol)); }

  [[nodiscard]] bool is_known() const { return code_ != kUnknown; }
  [[nodiscard]] bool is(int64_t size) const { return code_ >= 0 && code_ == size; }
  [[nodiscard]] std::optional<int64_t> constant() const {
    return code_ >= 0 ? std::optional<int64_t>(code_) : std::nullopt;
  }
  /// 0 if it is none.
  [[nodiscard]] Symbol symbol() const { return code_ < kUnknown ? kUnknown - code_ : 0; }
  /// For certain.
  [[nodiscard]] bool differs_from(Dim other) const {
    return code_ >= 0 && other.code_ >= 0 && code_ != other.code_;
  }
  bool operator==(const Dim&) const = default;

 private:
  static constexpr int32_t kUnknown = -1;
  static constexpr double kLargest = 1e9;
  explicit constexpr Dim(int32_t code) : code_(code) {}

  int32_t code_ = kUnknown;
};

/// The most dimensions that are followed.
inline constexpr int kMostDims = 6;
using Dims = llvm::SmallVector<Dim, kMostDims>;

struct Shape {
  static constexpr int8_t kUnknownRank = -1;

  int8_t rank = kUnknownRank;
  bool is_empty = false;  ///< It has no elements, for certain.
  /// The last dimension first, since a layer fixes the last ones of an input of any rank.
  std::array<Dim, kMostDims> from_end{};

  static Shape of(llvm::ArrayRef<Dim> dims);
  /// In the usual order. Nothing if the rank is unknown.
  [[nodiscard]] std::optional<Dims> dims() const;
  /// A negative axis counts from the end.
  [[nodiscard]] Dim size(int64_t axis) const;
  /// 0 if it is no constant.
  [[nodiscard]] uint32_t last_size() const { return from_end[0].constant().value_or(0); }
  [[nodiscard]] std::optional<int64_t> element_count() const;
  [[nodiscard]] bool has_dimensions() const { return rank > 0 || from_end != Shape().from_end; }
  bool operator==(const Shape&) const = default;
};

/// Keeps what holds on both paths.
Shape join(const Shape& one, const Shape& other);

/// As "[N, 3, ?, ?]". It starts with "..." if the rank is unknown.
std::string to_text(const Shape& shape);

}  // namespace trainlint::analysis
