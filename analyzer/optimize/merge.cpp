#include "analyzer/optimize/merge.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <set>
#include <vector>

#include "analyzer/fix/unified_diff.h"

namespace trainlint::optimize {
namespace {

std::set<llvm::StringRef> lines_of(llvm::StringRef text) {
  llvm::SmallVector<llvm::StringRef> lines;
  text.split(lines, '\n');
  std::set<llvm::StringRef> trimmed;
  for (const llvm::StringRef line : lines) trimmed.insert(line.trim());
  return trimmed;
}

/// Whether a line that only `written` has is still there. Short ones may be anybody's.
bool shows_traces(const std::string& original, const std::string& written,
                  const std::string& present) {
  constexpr size_t kShortLine = 12;
  const std::set<llvm::StringRef> before = lines_of(original);
  const std::set<llvm::StringRef> now = lines_of(present);
  return llvm::any_of(lines_of(written), [&](llvm::StringRef line) {
    return line.size() > kShortLine && !before.contains(line) && now.contains(line);
  });
}

}  // namespace

std::optional<std::string> take_back(const std::string& original, const std::string& written,
                                     const std::string& present) {
  if (present == written) return original;
  // As when an editor saves the text that it had loaded before.
  if (!shows_traces(original, written, present)) return present;
  std::vector<fix::LineEdit> all = fix::changed_lines(written, original);
  llvm::append_range(all, fix::changed_lines(written, present));
  llvm::sort(all);
  all.erase(llvm::unique(all), all.end());
  std::string merged;
  size_t done = 0;
  for (const auto& [begin, end, text] : all) {
    if (begin < done) return std::nullopt;
    merged += written.substr(done, begin - done) + text;
    done = end;
  }
  return merged + written.substr(done);
}

}  // namespace trainlint::optimize
