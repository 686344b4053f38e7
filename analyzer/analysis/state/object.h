#pragma once

#include <llvm/ADT/DenseMap.h>

#include <string_view>
#include <vector>

#include "analyzer/analysis/link/symbols.h"
#include "analyzer/analysis/state/run.h"
#include "analyzer/torch/layers.h"

namespace trainlint::analysis {

enum class ObjectKind : uint8_t {
  kRecord,    ///< An instance of a class, the project's or a library's.
  kSequence,  ///< Also loaders.
  kMap,       ///< Its items are the mapped values.
  kTuple,
  kTie,  ///< A tuple of references.
  kFunction,
};

/// Local variables by their numbers. A lambda sees only a few of its function's.
using Slots = llvm::DenseMap<uint64_t, Place>;

struct Item {
  CellId cell = 0;
  bool is_provisional = false;
};

/// Something with an identity. Its fields and items are cells; which cells it has only grows.
struct Object {
  ObjectKind kind = ObjectKind::kRecord;
  /// Made in a loop's first, exploring pass, so the pass that is recorded makes it again.
  bool is_provisional = false;
  ClassRef record;
  std::string_view library_class;  ///< Its own class, or its base, if that is LibTorch's.
  std::vector<std::pair<std::string_view, CellId>> fields;
  std::vector<Item> items;
  bool has_exact_items = true;  ///< Item `i` is element `i`, and there are no others.
  bool is_ever_emptied = false;
  /// These stand for a container's size and keys, so that a test and a change of them meet.
  CellId size = 0;
  CellId keys = 0;
  ScopeId born_in = 0;
  OpId made_by = 0;

  // A module.
  std::optional<torch::ModuleInfo> module;
  CellId weights = 0;   ///< A Tensor that stands for all its own parameters and buffers.
  CellId training = 0;  ///< Whether it is in training mode.
  uint32_t built_layer = 0;
  bool is_looked_after = false;  ///< It was registered, frozen or asked for its parameters.
  std::vector<ObjectId> children;

  // A lambda or a function's address.
  Site code;
  Slots captured = Slots();
  Value self;

  [[nodiscard]] CellId field(std::string_view name) const {
    for (const auto& [known, cell] : fields) {
      if (known == name) return cell;
    }
    return 0;
  }
};

}  // namespace trainlint::analysis
