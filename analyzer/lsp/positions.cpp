#include "analyzer/lsp/positions.h"

#include <algorithm>

namespace trainlint::lsp {

Positions::Positions(std::string_view text, Encoding encoding) : text_(text), encoding_(encoding) {
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n' || (text[at] == '\r' && text.substr(at + 1, 1) != "\n")) {
      line_starts_.push_back(at + 1);
    }
  }
}

Span Positions::line(size_t index) const {
  if (index >= line_starts_.size()) return {text_.size(), text_.size()};
  const size_t begin = line_starts_[index];
  return {begin, std::min(text_.find_first_of("\r\n", begin), text_.size())};
}

size_t Positions::index_at(size_t offset) const {
  return std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin() - 1;
}

Span Positions::line_at(size_t offset) const { return line(index_at(offset)); }

/// A character's units are counted at its first byte.
int Positions::units_in(char byte) const {
  const auto value = static_cast<uint8_t>(byte);
  if (encoding_ == Encoding::kUtf8) return 1;
  if ((value & 0xC0U) == 0x80U) return 0;
  return value >= 0xF0U && encoding_ == Encoding::kUtf16 ? 2 : 1;
}

size_t Positions::offset_of(const Value& position) const {
  auto [offset, end] = line(member(position, "line").getAsInteger().value_or(0));
  int64_t left = member(position, "character").getAsInteger().value_or(0);
  while (offset < end && (left > 0 || units_in(text_[offset]) == 0)) {
    left -= units_in(text_[offset++]);
  }
  return offset;
}

Object Positions::position_of(size_t offset) const {
  const size_t index = index_at(offset);
  int64_t units = 0;
  for (const char byte : text_.substr(0, offset).substr(line_starts_[index]))
    units += units_in(byte);
  return Object{{"line", index}, {"character", units}};
}

Span Positions::span_of(const Value& range) const {
  const size_t begin = offset_of(member(range, "start"));
  return {begin, std::max(begin, offset_of(member(range, "end")))};
}

Span Positions::span_of(const SourcePosition& at) const {
  const Span whole = line(std::max(at.line, 1U) - 1);
  const size_t begin = std::min(whole.begin + std::max(at.column, 1U) - 1, whole.end);
  return {begin, at.length == 0 ? whole.end : std::min(begin + at.length, whole.end)};
}

Object Positions::range_of(Span span) const {
  return Object{{"start", position_of(span.begin)}, {"end", position_of(span.end)}};
}

Difference::Difference(std::string_view before, std::string_view after)
    : begin_(std::ranges::mismatch(before, after).in1 - before.begin()),
      end_before_(before.size()),
      end_after_(after.size()) {
  while (std::min(end_before_, end_after_) > begin_ &&
         before[end_before_ - 1] == after[end_after_ - 1]) {
    --end_before_;
    --end_after_;
  }
}

std::optional<Span> Difference::moved(Span span) const {
  if (span.end <= begin_) return span;
  if (span.begin < end_before_) return std::nullopt;
  return Span{span.begin - end_before_ + end_after_, span.end - end_before_ + end_after_};
}

}  // namespace trainlint::lsp
