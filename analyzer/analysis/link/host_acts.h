#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <optional>

#include "analyzer/ir/unit.h"

// What one node does on the host, as far as its own text shows.
namespace trainlint::analysis {

enum class HostAct : uint8_t {
  kReads,
  kWrites,
  kPicksWeights,  ///< Takes a parameter or a gradient out of a list.
  kPrints,        ///< Also to a file.
  kDrawsRandom,
  kCallsSystem,  ///< The environment, a file, or a C library.
  kLeavesHook,   ///< Hands autograd host code to run later.
  kRunsUnread,
};

/// Completes "it ...".
std::string_view describe(HostAct act);

/// Printing, drawing, calling the system or leaving a hook; nothing for any other node.
std::optional<HostAct> act_of(const ir::Unit& unit, const ir::Node& node);

/// The variable or member that an expression is, or is an element of; null for a temporary.
const ir::Node* name_in(const ir::Node& expression);

/// The variables and members that the node may change. A write to a tensor's elements is none.
llvm::SmallVector<const ir::Node*, 2> names_written_by(const ir::Unit& unit, const ir::Node& node);

/// Whether it is a call whose result depends on its arguments alone, as `std::sqrt` is.
bool is_pure_library_call(const ir::Unit& unit, const ir::Node& node);

}  // namespace trainlint::analysis
