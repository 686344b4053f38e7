#pragma once

#include "analyzer/analysis/state/value.h"

// What a run does at the edge between tensors and plain memory. Unlike operations, these are also
// written down for code that is only explored, such as a dataset's `get`.
namespace trainlint::analysis {

/// A `from_blob`: a tensor over memory that it does not own.
struct Loan {
  Site site;
  ScopeId scope = 0;
  Shape shape;
  Element in_buffer;
  Element in_tensor;
  bool has_default_dtype = false;
  /// Of the image whose pixels it wraps, if the sizes put them into planes. 1 if only their number
  /// is unknown.
  uint8_t planar_channels = 0;

  /// Holds 1 on the paths where the buffer has gone.
  CellId has_ended = 0;
  Site end;       ///< The buffer's declaration, or the statement that made a temporary one.
  Site late_use;  ///< The first use after that, if any.
  enum class LateUse : uint8_t { kNone, kReturned, kStored, kRead } use = LateUse::kNone;
};

/// A `data_ptr` or an accessor.
struct Access {
  Site site;
  ScopeId scope = 0;
  OpId operation = 0;  ///< 0 in code that is only explored.
  Tensor tensor;
  bool is_accessor = false;
};

/// What is done with a pointer into a tensor.
struct PointerUse {
  enum class Kind : uint8_t {
    kFirstElement,  ///< `*p` or `p[0]`, which is right whatever the strides.
    kElement,
    kCopy,  ///< By a host function such as `memcpy`, to or from it.
    kMakeImage,
    kUseImage,  ///< A matrix that was made over it is used.
    kHandOver,  ///< To a kernel, a CUDA call or code that was not read.
  };

  Kind kind = Kind::kElement;
  AccessId access = 0;
  Site site;
  ScopeId scope = 0;
  uint8_t image_channels = 0;  ///< Of the matrix that it becomes or is copied to.
  bool is_given_strides = false;
};

}  // namespace trainlint::analysis
