#include "analyzer/analysis/state/store.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace trainlint::analysis {
namespace {

/// Joins values while keeping rare paths apart, since a flag that only they set is itself rare:
///     bool save = false;
///     if (step % 1000 == 0) save = true;
///     if (save) ...
class Joiner {
 public:
  void add(const Value& value, bool is_rare) {
    std::optional<Value>& side = is_rare ? rare_ : usual_;
    side = side ? join(*side, value) : value;
  }

  [[nodiscard]] std::optional<Value> result() const {
    if (!rare_ || !usual_) return usual_ ? usual_ : rare_;
    Value joined = join(*usual_, *rare_);
    auto* scalar = joined.as<Scalar>();
    const std::optional<double> usual = usual_->constant();
    if (scalar != nullptr && !scalar->constant && usual) {
      scalar->rarity = {Reason::kRareFlag, *usual == 0};
    }
    return joined;
  }

 private:
  std::optional<Value> usual_;
  std::optional<Value> rare_;
};

void sort_unique(std::vector<CellId>& cells) {
  llvm::sort(cells);
  cells.erase(llvm::unique(cells), cells.end());
}

}  // namespace

CellId Store::allocate(Value value, Merge merge) {
  cells_.push_back({std::move(value), merge});
  return next_cell() - 1;
}

Value Store::read(const Place& place) const {
  if (place.empty()) return {};
  Value value = read(place.front());
  for (const CellId cell : llvm::drop_begin(place)) value = join(value, read(cell));
  return value;
}

void Store::write(CellId cell, Value value) {
  // A cell made after the checkpoint exists on this path alone, so it has nothing to go back to.
  Cell& target = cells_[cell];
  if (target.journal_size <= journal_start_ && existed_before(cell, first_new_cell_)) {
    journal_.push_back({cell, target.journal_size, std::move(target.value)});
    target.journal_size = static_cast<uint32_t>(journal_.size());
  }
  target.value = std::move(value);
}

void Store::backdate_from(CellId first) {
  for (Cell& cell : llvm::drop_begin(cells_, first)) cell.is_backdated = true;
}

Store::Checkpoint Store::open() {
  return {journal_.size(), std::exchange(journal_start_, journal_.size()),
          std::exchange(first_new_cell_, next_cell())};
}

Path Store::path_since(const Checkpoint& checkpoint) const {
  std::vector<CellId> written;
  for (const Entry& entry : llvm::drop_begin(journal_, checkpoint.journal_size)) {
    written.push_back(entry.cell);
  }
  sort_unique(written);
  Path path;
  path.changes.reserve(written.size());
  for (const CellId cell : written) path.changes.emplace_back(cell, read(cell));
  return path;
}

void Store::rewind(const Checkpoint& checkpoint) {
  for (; journal_.size() > checkpoint.journal_size; journal_.pop_back()) {
    Entry& entry = journal_.back();
    cells_[entry.cell].value = std::move(entry.value);
    cells_[entry.cell].journal_size = entry.journal_size;
  }
}

const Value& Store::value_after(const Path& path, CellId cell) const {
  const auto change =
      std::ranges::lower_bound(path.changes, cell, {}, &std::pair<CellId, Value>::first);
  return change != path.changes.end() && change->first == cell ? change->second : read(cell);
}

void Store::note_lost_origin(const Value& one_side, const Value& merged) {
  const OpId own = one_side.or_default<Tensor>().origin;
  const OpId kept = merged.or_default<Tensor>().origin;
  if (own != 0 && own < kept) lost_origins_.emplace_back(own, kept);
}

Value Store::merged_value(CellId cell, llvm::ArrayRef<Path> paths) const {
  const Value& before = read(cell);
  const Merge merge = cells_[cell].merge;

  const bool all_rare = llvm::all_of(paths, [](const Path& path) { return path.is_rare; });
  const auto changes_rarely = [&](const Path& path) {
    return path.is_rare && value_after(path, cell) != before;
  };
  const bool is_setting = merge == Merge::kScheduledSetting ? llvm::any_of(paths, changes_rarely)
                                                            : merge != Merge::kJoin;
  Joiner joiner;
  for (const Path& path : paths) {
    const Value& after = value_after(path, cell);
    if (is_setting && after == before) continue;
    if (merge == Merge::kSteadySetting && path.is_rare && !all_rare) continue;
    joiner.add(after, path.is_rare);
  }
  return joiner.result().value_or(before);
}

Value Store::merge(const Checkpoint& checkpoint, llvm::ArrayRef<Path> paths) {
  rewind(checkpoint);
  journal_start_ = checkpoint.outer_journal_size;
  first_new_cell_ = checkpoint.outer_first_new_cell;
  std::vector<CellId> written;
  Joiner yielded;
  for (const Path& path : paths) {
    llvm::append_range(written, llvm::make_first_range(path.changes));
    yielded.add(path.value, path.is_rare);
  }
  sort_unique(written);
  for (const CellId cell : written) {
    Value merged = merged_value(cell, paths);
    for (const Path& path : paths) note_lost_origin(value_after(path, cell), merged);
    write(cell, std::move(merged));
  }
  Value result = yielded.result().value_or(Value{});
  for (const Path& path : paths) note_lost_origin(path.value, result);
  return result;
}

}  // namespace trainlint::analysis
