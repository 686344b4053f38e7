#pragma once

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include <string_view>

namespace trainlint::torch {

/// The last component of a qualified name, template arguments aside.
inline std::string_view leaf_of(std::string_view name) {
  int depth = 0;
  for (size_t i = name.size(); i > 1; --i) {
    if (name[i - 1] == '>' && name.find("operator") == std::string_view::npos) ++depth;
    if (name[i - 1] == '<' && depth > 0) --depth;
    if (depth == 0 && name[i - 1] == ':' && name[i - 2] == ':') return name.substr(i);
  }
  return name;
}

inline bool is_libtorch_name(std::string_view name) {
  return name.starts_with("at::") || name.starts_with("torch::") || name.starts_with("c10::") ||
         name.starts_with("caffe2::");
}

constexpr bool has_rank_suffix(std::string_view name) {
  return name.ends_with("1d") || name.ends_with("2d") || name.ends_with("3d");
}

/// Whether `word` is one of the space-separated `words`.
constexpr bool is_one_of(std::string_view word, std::string_view words) {
  if (word.empty()) return false;
  for (size_t at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' '))
      return true;
  }
  return false;
}

/// A table whose rows each give one entry to several space-separated names.
template <typename Entry>
class NameTable {
 public:
  NameTable(std::initializer_list<std::pair<Entry, std::string_view>> rows) {
    for (const auto& [entry, names] : rows) {
      for (const llvm::StringRef name : llvm::split(names, ' ')) entries_[name] = entry;
    }
  }

  [[nodiscard]] const Entry* find(std::string_view name) const {
    const auto found = entries_.find(name);
    return found == entries_.end() ? nullptr : &found->second;
  }

 private:
  llvm::StringMap<Entry> entries_;
};

}  // namespace trainlint::torch
