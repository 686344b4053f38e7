#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <deque>
#include <utility>
#include <vector>

#include "analyzer/analysis/state/value.h"

namespace trainlint::analysis {

/// How a cell's values combine where paths meet.
enum class Merge : uint8_t {
  kJoin,
  /// A mode: the path that changed it wins. So `if (amp) on(); ... if (amp) off();` ends off.
  kSetting,
  /// As kSetting, but paths that are taken only now and then do not count.
  kSteadySetting,
  /// As kSetting, but only for paths that are taken now and then; a flag leaves it unknown.
  kScheduledSetting,
};

/// One way of reaching a meeting point.
struct Path {
  std::vector<std::pair<CellId, Value>> changes;  ///< Sorted by cell.
  Value value;                                    ///< What it yields or returns.
  bool is_rare = false;
};

/// All mutable state of an abstract run. Branches are explored by undoing writes rather than by
/// copying, so a branch costs what it writes.
class Store {
 public:
  struct Checkpoint {
    size_t journal_size = 0;
    size_t outer_journal_size = 0;
    CellId outer_first_new_cell = 0;
  };

  Store() { allocate({}); }

  CellId allocate(Value value, Merge merge = Merge::kJoin);
  [[nodiscard]] CellId next_cell() const { return static_cast<CellId>(cells_.size()); }
  [[nodiscard]] const Value& read(CellId cell) const { return cells_[cell].value; }
  [[nodiscard]] Value read(const Place& place) const;
  void write(CellId cell, Value value);
  [[nodiscard]] Merge merge_of(CellId cell) const { return cells_[cell].merge; }
  /// Treats the newest cells as having always existed, as globals made on first use have.
  void backdate_from(CellId first);
  [[nodiscard]] bool existed_before(CellId cell, CellId first_new) const {
    return cell < first_new || cells_[cell].is_backdated;
  }

  /// Checkpoints nest; each ends with `merge`.
  Checkpoint open();
  /// The current values of the cells that were written since the checkpoint.
  [[nodiscard]] Path path_since(const Checkpoint& checkpoint) const;
  void rewind(const Checkpoint& checkpoint);
  /// Rewinds, ends the checkpoint and applies what the paths have in common. Returns their value.
  Value merge(const Checkpoint& checkpoint, llvm::ArrayRef<Path> paths);

  /// The origins that tensors have lost in merges since the last call, each with the one kept.
  std::vector<std::pair<OpId, OpId>> take_lost_origins() {
    return std::exchange(lost_origins_, {});
  }

 private:
  struct Cell {
    Value value;
    Merge merge = Merge::kJoin;
    bool is_backdated = false;
    uint32_t journal_size = 0;  ///< Just after its latest entry.
  };

  /// What a cell was before its first write under a checkpoint.
  struct Entry {
    CellId cell = 0;
    uint32_t journal_size = 0;
    Value value;
  };

  [[nodiscard]] const Value& value_after(const Path& path, CellId cell) const;
  [[nodiscard]] Value merged_value(CellId cell, llvm::ArrayRef<Path> paths) const;
  void note_lost_origin(const Value& one_side, const Value& merged);

  std::deque<Cell> cells_;
  std::vector<Entry> journal_;
  std::vector<std::pair<OpId, OpId>> lost_origins_;
  // Of the innermost checkpoint.
  size_t journal_start_ = 0;
  CellId first_new_cell_ = 0;
};

}  // namespace trainlint::analysis
