#include "analyzer/fix/draft.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

namespace trainlint::fix {
namespace {

using Edits = llvm::ArrayRef<Edit>;

Edits edits_of(const report::FileChanges& changes, const std::string& file) {
  const auto change = changes.find(file);
  return change != changes.end() ? Edits(change->second.edits) : Edits();
}

size_t moved_by(Edits edits, size_t offset) {
  for (const Edit& edit : edits) offset = offset + edit.text.size() - (edit.end - edit.begin);
  return offset;
}

size_t offset_before(Edits edits, size_t offset) {
  for (const Edit& edit : edits) {
    if (offset < edit.begin) break;
    if (offset < edit.begin + edit.text.size()) return edit.begin;
    offset = offset + (edit.end - edit.begin) - edit.text.size();
  }
  return offset;
}

}  // namespace

void Draft::apply(report::FileChanges changes, const report::SourceLines& sources) {
  for (const auto& [path, change] : changes) {
    std::string text(sources.text(path));
    for (const Edit& edit : llvm::reverse(change.edits)) {
      text.replace(edit.begin, edit.end - edit.begin, edit.text);
    }
    texts_[path] = std::move(text);
  }
  rounds_.push_back(std::move(changes));
}

size_t Draft::original_offset(const std::string& file, size_t offset) const {
  for (const report::FileChanges& round : llvm::reverse(rounds_)) {
    offset = offset_before(edits_of(round, file), offset);
  }
  return offset;
}

size_t Draft::present_offset(const Edit& edit, size_t round) const {
  const Edits earlier = edits_of(rounds_.at(round), edit.file).take_until([&](const Edit& other) {
    return other == edit;
  });
  // A statement that is added after another starts with a line break.
  const size_t line_break = std::min(edit.text.find_first_not_of("\r\n"), edit.text.size());
  size_t offset = moved_by(earlier, edit.begin) + line_break;
  for (const report::FileChanges& later : llvm::drop_begin(rounds_, round + 1)) {
    const auto lies_before = [&](const Edit& other) { return other.end <= offset; };
    offset = moved_by(edits_of(later, edit.file).take_while(lies_before), offset);
  }
  return offset;
}

}  // namespace trainlint::fix
