#include "analyzer/project/token_index.h"

#include <sys/stat.h>

#include <ctime>

#include "analyzer/support/parallel.h"
#include "analyzer/support/text.h"

namespace trainlint::project {
namespace {

uint64_t stamp_of(const std::string& path) {
  // A file changed just now could change again within the same tick of the file system's clock.
  constexpr time_t kSettleSeconds = 2;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || time(nullptr) - status.st_ctime < kSettleSeconds)
    return 0;
  return text::hash(archive::pack(status.st_ino, status.st_size, status.st_mtim.tv_sec,
                                  status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                                  status.st_ctim.tv_nsec));
}

FileSummary read_summary(const std::string& path, const UnsavedFiles& unsaved) {
  const FileContents contents = read_source(path, unsaved);
  if (!contents.error.empty()) return {.error = contents.error};
  constexpr size_t kSample = 64;
  if (contents.text.find('\0') < kSample) return {.error = "neither UTF-8 nor valid UTF-16 text"};
  return summarize(contents.text);
}

}  // namespace

TokenIndex::TokenIndex(const std::vector<std::string>& files, const UnsavedFiles& unsaved,
                       Cache& cache, const std::string& key, unsigned threads)
    : unsaved_(unsaved) {
  Entries known = cache.load<Entries>(key).value_or(Entries{});
  std::vector<Entries::value_type*> stale;
  bool is_worth_storing = false;
  for (const std::string& path : files) {
    const uint64_t stamp = unsaved.contains(path) ? 0 : stamp_of(path);
    auto node = known.extract(path);
    if (node && stamp != 0 && node.mapped().stamp == stamp && node.mapped().summary.error.empty()) {
      entries_.insert(std::move(node));
    } else if (const auto [entry, is_new] = entries_.try_emplace(path, Entry{stamp}); is_new) {
      stale.push_back(&*entry);
      is_worth_storing = is_worth_storing || stamp != 0;
    }
  }
  parallel_for(stale.size(), threads, [&](size_t at) {
    stale[at]->second.summary = read_summary(stale[at]->first, unsaved);
  });
  if (is_worth_storing) cache.store(key, entries_);
}

const FileSummary& TokenIndex::summary(const std::string& path) {
  const auto [entry, is_new] = entries_.try_emplace(path);
  if (is_new) entry->second.summary = read_summary(path, unsaved_);
  return entry->second.summary;
}

}  // namespace trainlint::project
