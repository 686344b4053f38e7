#include "analyzer/optimize/differences.h"

#include <llvm/ADT/STLExtras.h>

#include <utility>

namespace trainlint::optimize {
namespace {

class Aligner {
 public:
  Aligner(const std::string& file, const std::string& original, const fix::Draft& draft)
      : file_(file), before_(original), after_(draft.texts().at(file)), draft_(draft) {}

  std::map<Slot, Filling> run() && {
    align(parse_statements(before_), parse_statements(after_));
    return std::move(found_);
  }

 private:
  [[nodiscard]] size_t origin_of(size_t offset) const {
    return draft_.original_offset(file_, offset);
  }

  /// A statement is known by its last character, which edits inside it leave alone. One that gained
  /// braces, or a declaration after itself, holds that character further in.
  [[nodiscard]] bool continues(const Statement& now, const Statement& old) const {
    const size_t last = origin_of(now.end - 1);
    return last == old.end - 1 || (last >= old.end && origin_of(now.begin) < old.end);
  }

  void align(const Block& old_block, const Block& new_block) {
    auto now = new_block.statements.begin();
    const auto last = new_block.statements.end();
    const auto add_to_gap = [&](size_t index) {
      Filling& gap = found_.try_emplace(gap_in(old_block, index), 1).first->second;
      gap.front() += after_.substr(now->begin, now->end - now->begin) + "\n";
    };
    for (const auto& [index, old] : llvm::enumerate(old_block.statements)) {
      for (; now != last && origin_of(now->end - 1) < old.end - 1; ++now) add_to_gap(index);
      if (now != last && continues(*now, old)) {
        compare(old, *now++);
      } else {
        found_[slot_of(old)] = {""};
      }
    }
    for (; now != last; ++now) add_to_gap(old_block.statements.size());
  }

  void compare(const Statement& old, const Statement& now) {
    const std::string text = after_.substr(now.begin, now.end - now.begin);
    if (before_.compare(old.begin, old.end - old.begin, text) == 0) return;
    const auto is_same_block = [&](const Block& old_block, const Block& new_block) {
      return origin_of(new_block.end) == old_block.end;
    };
    if (!std::ranges::equal(old.blocks, now.blocks, is_same_block)) {
      found_[slot_of(old)] = {text};
      return;
    }
    if (Filling filling = filling_of(now, after_); filling != filling_of(old, before_)) {
      found_[slot_of(old)] = std::move(filling);
    }
    for (const auto& [old_block, new_block] : llvm::zip(old.blocks, now.blocks)) {
      align(old_block, new_block);
    }
  }

  const std::string& file_;
  const std::string& before_;
  const std::string& after_;
  const fix::Draft& draft_;
  std::map<Slot, Filling> found_;
};

}  // namespace

Slot slot_of(const Statement& statement) { return {statement.begin, statement.end}; }

Slot gap_in(const Block& block, size_t index) {
  const std::vector<Statement>& all = block.statements;
  return {index > 0 ? all[index - 1].end : block.begin,
          index < all.size() ? all[index].begin : block.end, /*is_gap=*/true};
}

Filling filling_of(const Statement& statement, const std::string& text) {
  Filling filling;
  size_t begin = statement.begin;
  for (const Block& block : statement.blocks) {
    filling.push_back(text.substr(begin, block.begin - begin));
    begin = block.end;
  }
  filling.push_back(text.substr(begin, std::max(statement.end, begin) - begin));
  return filling;
}

std::map<Slot, Filling> differences(const std::string& file, const std::string& original,
                                    const fix::Draft& draft) {
  return Aligner(file, original, draft).run();
}

}  // namespace trainlint::optimize
