#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include <vector>

#include "rules/fixes/editor.h"

// A loop's body in pieces, with what each does on the host.
namespace trainlint::rules::fixes {

/// The host memory that some code uses.
struct Footprint {
  /// Cells and containers, each with whether it is written.
  llvm::DenseMap<uint64_t, bool> places;
  llvm::DenseMap<const ir::Node*, llvm::SmallVector<uint64_t, 1>> places_by_name;
  bool prints = false;
  bool draws_random = false;
  bool reads_clock = false;
  bool may_reach_anything = false;  ///< Through code that was not read.
};

enum class PieceRole : uint8_t {
  kFixed,    ///< It must run where it stands, on every pass.
  kRare,     ///< It must run where it stands, but seldom does.
  kMovable,  ///< Host code that may run later, given the values of `fetched`.
};

/// A statement, or the condition or header of one.
struct Piece {
  const ir::Node* node = nullptr;
  const ir::Node* block = nullptr;  ///< Null unless it is a statement between braces.
  PieceRole role = PieceRole::kFixed;
  /// The tensors that it reads, and the sizes that it asks for.
  std::vector<const ir::Node*> fetched;
  Footprint footprint = Footprint();
};

/// With `keep_rare_whole`, an `if` that holds only host code is one piece even where it is rare.
/// Each fetched expression is also a fixed piece of its own.
std::vector<Piece> pieces_of(Editor& editor, const Site& loop, bool keep_rare_whole);

}  // namespace trainlint::rules::fixes
