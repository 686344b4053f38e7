#pragma once

#include "analyzer/analysis/link/host_acts.h"
#include "analyzer/analysis/state/ids.h"

namespace trainlint::analysis {

/// Something that the host does beside its work on tensors. Outside loops only writes are kept.
struct HostEvent {
  HostAct act = HostAct::kReads;
  Site site;  ///< For a read or a write, the name.
  ScopeId scope = 0;
  Tick tick = 0;

  // What is read or written, where known.
  CellId cell = 0;
  CellId age = 0;          ///< The cell again, or 0 for one that has always existed.
  ObjectId container = 0;  ///< What the cell holds or points to, if that is a container.

  [[nodiscard]] bool is_access() const { return act == HostAct::kReads || act == HostAct::kWrites; }
  [[nodiscard]] bool touches_same(const HostEvent& other) const {
    return (cell != 0 && cell == other.cell) || (container != 0 && container == other.container);
  }
};

/// A stretch of the run that is captured as a CUDA graph.
struct Capture {
  Tick begin = 0;
  Tick end = UINT32_MAX;
  bool is_by_hand = false;  ///< So the program also makes calls that only warm up.
};

}  // namespace trainlint::analysis
