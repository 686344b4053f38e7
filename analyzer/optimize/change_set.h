#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace trainlint::optimize {

/// Bit n stands for change n. The empty set is the original program.
using ChangeSet = uint32_t;

constexpr ChangeSet only(size_t change) { return ChangeSet{1} << change; }
constexpr size_t index_of(ChangeSet single) { return std::countr_zero(single); }

/// Each member as a set of its own, in order.
inline std::vector<ChangeSet> members_of(ChangeSet set) {
  std::vector<ChangeSet> members;
  for (; set != 0; set &= set - 1) members.push_back(only(index_of(set)));
  return members;
}

/// All but the empty one.
inline std::vector<ChangeSet> subsets_of(ChangeSet set) {
  std::vector<ChangeSet> subsets;
  for (ChangeSet subset = set; subset != 0; subset = (subset - 1) & set) subsets.push_back(subset);
  return subsets;
}

}  // namespace trainlint::optimize
