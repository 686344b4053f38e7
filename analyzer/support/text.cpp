#include "analyzer/support/text.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/Unicode.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>

namespace trainlint::text {

uint64_t hash(std::string_view bytes) {
  return llvm::xxh3_64bits(llvm::arrayRefFromStringRef(bytes));
}

std::string digest(std::string_view bytes) {
  const llvm::XXH128_hash_t wide = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(bytes));
  return fmt::format("{:016x}{:016x}", wide.high64, wide.low64);
}

std::string decode(std::string bytes) {
  const llvm::ArrayRef<char> input(bytes.data(), bytes.size());
  if (!llvm::hasUTF16ByteOrderMark(input)) return bytes;
  std::string converted;
  return llvm::convertUTF16ToUTF8String(input, converted) ? converted : bytes;
}

std::string_view without_bom(std::string_view text) {
  constexpr std::string_view kBom = "\xEF\xBB\xBF";
  return text.starts_with(kBom) ? text.substr(kBom.size()) : text;
}

std::string valid_utf8(std::string_view bytes) {
  return llvm::json::isUTF8(bytes) ? std::string(bytes) : llvm::json::fixUTF8(bytes);
}

std::string printable(std::string_view bytes) {
  const std::string valid = valid_utf8(bytes);
  std::string shown;
  for (size_t at = 0; at < valid.size();) {
    const llvm::StringRef character =
        llvm::StringRef(valid).substr(at, llvm::getNumBytesForUTF8(valid[at]));
    at += character.size();
    if (character == "\t") {
      shown += "    ";
    } else {
      shown += llvm::sys::unicode::columnWidthUTF8(character) < 0 ? "\uFFFD" : character;
    }
  }
  return shown;
}

std::vector<std::string_view> lines(std::string_view text) {
  std::vector<std::string_view> found;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    found.push_back(text.substr(0, end));
    text.remove_prefix(end);
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));
  }
  return found;
}

std::string count(size_t number, std::string_view noun) {
  return fmt::format("{} {}{}", number, noun, number == 1 ? "" : "s");
}

std::string list(const std::vector<std::string>& items, size_t limit) {
  const std::string shown = llvm::join(llvm::ArrayRef(items).take_front(limit), ", ");
  return items.size() > limit ? fmt::format("{} and {} more", shown, items.size() - limit) : shown;
}

std::string did_you_mean(std::string_view word, const std::vector<std::string_view>& known) {
  std::string_view best;
  size_t best_distance = std::max<size_t>(2, word.size() / 3) + 1;
  for (const std::string_view candidate : known) {
    size_t distance = llvm::StringRef(word).edit_distance_insensitive(candidate);
    if (word.size() > 3 && llvm::StringRef(candidate).contains(word)) {
      distance = std::min<size_t>(distance, 2);
    }
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best.empty() ? "" : fmt::format("; did you mean '{}'?", best);
}

}  // namespace trainlint::text
