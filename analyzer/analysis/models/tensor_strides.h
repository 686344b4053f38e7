#pragma once

#include "analyzer/analysis/shapes/sizing.h"

// How results lie in memory, and whose memory they show.
namespace trainlint::analysis {

/// For an operator of the table. `call.operation.result` has its shape and layout already.
Memory memory_of(const Sizing& call);

/// That of a copy, which keeps the order of the axes and closes any gaps.
Memory copy_of(const Memory& source);

/// That of the view that fixes one index of an axis.
Memory without_axis(const Tensor& tensor, size_t axis);

/// Whether it is an NHWC buffer that is viewed as NCHW, or the same in 3-D.
bool has_channels_last_order(const Tensor& tensor);

}  // namespace trainlint::analysis
