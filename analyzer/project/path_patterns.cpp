#include "analyzer/project/path_patterns.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "analyzer/support/error.h"
#include "analyzer/support/paths.h"

namespace trainlint::project {

void PathPatterns::add(std::string pattern) {
  constexpr size_t kMostAlternatives = 64;
  std::ranges::replace(pattern, '\\', '/');
  llvm::StringRef text = llvm::StringRef(pattern).rtrim('/');
  if (text.empty()) throw Error("an empty pattern matches nothing");
  llvm::SmallVector<llvm::StringRef> names;
  if (!text.contains('/')) names.push_back("**");
  if (paths::is_within(text, folder_)) text = text.drop_front(folder_.size());
  llvm::SplitString(text, names, "/");
  std::vector<Part> parts;
  for (const llvm::StringRef name : names) {
    if (name == ".") continue;
    auto stored = std::make_shared<const std::string>(name);
    llvm::Expected<llvm::GlobPattern> glob = llvm::GlobPattern::create(*stored, kMostAlternatives);
    if (!glob) throw Error("'{}' is no valid pattern: {}", pattern, toString(glob.takeError()));
    parts.push_back({std::move(stored), std::move(*glob)});
  }
  patterns_.push_back(std::move(parts));
}

bool PathPatterns::match(const std::string& path) const {
  if (patterns_.empty() || !paths::is_within(path, folder_)) return false;
  llvm::SmallVector<llvm::StringRef> names;
  llvm::SplitString(llvm::StringRef(path).drop_front(folder_.size()), names, "/");
  return llvm::any_of(patterns_, [&](const std::vector<Part>& parts) {
    // matched[n]: the parts so far can match the first n names.
    std::vector<bool> matched(names.size() + 1);
    matched.front() = true;
    for (const Part& part : parts) {
      std::vector<bool> next(matched.size());
      for (size_t n = 0; n < next.size(); ++n) {
        next[n] = *part.text == "**" ? matched[n] || (n > 0 && next[n - 1])
                                     : n > 0 && matched[n - 1] && part.glob.match(names[n - 1]);
      }
      matched = std::move(next);
    }
    return llvm::is_contained(matched, true);
  });
}

}  // namespace trainlint::project
