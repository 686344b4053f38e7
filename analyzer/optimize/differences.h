#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "analyzer/fix/draft.h"
#include "analyzer/optimize/statements.h"

namespace trainlint::optimize {

/// A statement of the original, or the gap before one or at a block's end.
struct Slot {
  size_t begin = 0;
  size_t end = 0;
  bool is_gap = false;
  auto operator<=>(const Slot&) const = default;
};

/// What stands in a slot: the texts round and between the statement's blocks. One text alone
/// replaces the blocks too.
using Filling = std::vector<std::string>;

Slot slot_of(const Statement& statement);
/// Before the statement with that index, which may be one past the last.
Slot gap_in(const Block& block, size_t index);
Filling filling_of(const Statement& statement, const std::string& text);

/// The slots of a file that a draft fills otherwise.
std::map<Slot, Filling> differences(const std::string& file, const std::string& original,
                                    const fix::Draft& draft);

}  // namespace trainlint::optimize
