#include "analyzer/optimize/trial.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "analyzer/optimize/switches.h"
#include "analyzer/support/paths.h"
#include "rules/fixes/remedies_header.h"

namespace trainlint::optimize {
namespace {

// Each subset of the changes to one statement takes a draft of its own.
constexpr int kLargestGroup = 5;

using Slots = std::map<Slot, Filling>;

/// Whether one replaces a statement that the other edits, or edits inside.
bool overwrites(const Slots& one, const Slots& other) {
  return llvm::any_of(one, [&](const auto& entry) {
    const auto& [outer, filling] = entry;
    const bool is_whole = filling.size() == 1;
    return !outer.is_gap && llvm::any_of(llvm::make_first_range(other), [&](const Slot& inner) {
      return inner == outer || (is_whole && outer.begin < inner.begin && inner.end < outer.end);
    });
  });
}

bool interfere(const std::map<std::string, Slots>& one, const std::map<std::string, Slots>& other) {
  return llvm::any_of(one, [&](const auto& entry) {
    const auto same = other.find(entry.first);
    return same != other.end() &&
           (overwrites(entry.second, same->second) || overwrites(same->second, entry.second));
  });
}

}  // namespace

Trial::Trial(ChangeSet changes, const Drafts& drafts, const Originals& originals) : all_(changes) {
  std::map<ChangeSet, Differences> by_set;
  const auto compare_all = [&](const std::vector<ChangeSet>& sets) {
    const std::vector<fix::Draft> made = drafts(sets);
    for (const auto& [set, draft] : llvm::zip(sets, made)) by_set[set] = compare(draft, originals);
  };
  compare_all(members_of(changes));

  // Changes to one statement shape each other's edits, so they are drafted together.
  std::vector<ChangeSet> groups;
  for (const ChangeSet change : members_of(changes)) {
    ChangeSet joined = change;
    std::erase_if(groups, [&](ChangeSet group) {
      const auto meets = [&](ChangeSet other) { return interfere(by_set[change], by_set[other]); };
      if (llvm::none_of(members_of(group), meets)) return false;
      joined |= group;
      return true;
    });
    groups.push_back(joined);
  }
  if (llvm::any_of(groups, [](ChangeSet group) { return std::popcount(group) > kLargestGroup; })) {
    settled_ = all_;
    return;
  }
  std::vector<ChangeSet> combinations;
  for (const ChangeSet group : groups) llvm::append_range(combinations, subsets_of(group));
  std::erase_if(combinations, [&](ChangeSet set) { return by_set.contains(set); });
  compare_all(combinations);

  for (const ChangeSet group : groups) {
    for (const ChangeSet subset : subsets_of(group)) add(group, subset, by_set[subset]);
  }
  find_unswitchable();
}

Trial::Differences Trial::compare(const fix::Draft& draft, const Originals& originals) {
  Differences found;
  for (const auto& [path, text] : draft.texts()) {
    std::string original = originals(path);
    if (original.empty() || paths::name(path) == rules::fixes::kRemediesHeader) {
      headers_[path] = text;
    } else {
      found[path] = differences(path, original, draft);
      files_[path].original = std::move(original);
    }
  }
  return found;
}

void Trial::add(ChangeSet group, ChangeSet subset, const Differences& differences) {
  for (const auto& [path, slots] : differences) {
    std::multimap<Slot, Alternatives>& known = files_[path].slots;
    for (const auto& [slot, filling] : slots) {
      const auto [first, last] = known.equal_range(slot);
      auto own = std::find_if(first, last,
                              [&](const auto& entry) { return entry.second.changes == group; });
      if (own == last) own = known.emplace(slot, Alternatives{group, sites_++});
      own->second.fillings[subset] = filling;
    }
  }
}

void Trial::find_unswitchable() {
  for (ChangeSet stuck = all_; stuck != 0; settled_ |= stuck) {
    stuck = 0;
    for (const auto& [path, file] : files_) {
      // Which other changes stand in the way does not depend on whether the settled ones are on.
      stuck |= with_switches(file, {.known = settled_, .on = settled_}, wide_).stuck;
    }
  }
}

void Trial::distrust(ChangeSet changes) {
  settled_ |= changes & wide_;
  wide_ |= changes;
  find_unswitchable();
}

void Trial::settle(ChangeSet changes) { settled_ |= changes; }

UnsavedFiles Trial::texts(ChangeSet on) const {
  UnsavedFiles texts = headers_;
  for (const auto& [path, file] : files_) {
    texts[path] = with_switches(file, {.known = settled_, .on = on & settled_}, wide_).text;
  }
  return texts;
}

ChangeSet Trial::author_of(std::string_view text, size_t line) { return marked_author(text, line); }

bool Trial::missed(ChangeSet change, const std::string& file, size_t offset,
                   const std::set<size_t>& sites_run) const {
  const auto known = files_.find(file);
  if (known == files_.end() || (change & settled_) != 0) return false;
  bool is_watched = false;
  for (const auto& [slot, alternatives] : known->second.slots) {
    if ((alternatives.changes & change) == 0 || offset < slot.begin || offset > slot.end) continue;
    if (sites_run.contains(alternatives.site)) return false;
    is_watched = true;
  }
  return is_watched;
}

}  // namespace trainlint::optimize
