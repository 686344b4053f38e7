#pragma once

#include <span>

#include "runtime_probe/analysis/analysis.h"
#include "runtime_probe/analysis/range.h"

// What changes save that cannot be replayed exactly, since they bring other kernels. Each is
// replayed twice, with the least and the most that such a change was seen to do to a kernel's time
// and the host's. All are for one change alone.
namespace trainlint::probe {

using Calls = std::span<const Call* const>;

Range saving_by_tf32(const Analysis& analysis, Calls matmuls);
Range saving_by_autocast(const Analysis& analysis, Calls model);
Range saving_by_channels_last(const Analysis& analysis, Calls model);
/// Waits among the calls are taken out too, since no graph can hold one.
Range saving_by_graph(const Analysis& analysis, Calls model);
/// For kernels that each handle one parameter, where a few would handle them all.
Range saving_by_fusing(const Analysis& analysis, Calls launches);
Range saving_by_fused_attention(const Analysis& analysis, Calls attention);
/// For the host's work before these uploads, done by other threads instead.
Range saving_by_workers(const Analysis& analysis, Calls uploads);
/// For uploads of tensors that the GPU could make itself.
Range saving_by_making_on_gpu(const Analysis& analysis, Calls uploads);
/// For blocking uploads of pageable memory.
Range saving_by_pinning(const Analysis& analysis, Calls uploads);
/// For reads or writes of single elements, where one copy would do.
Range saving_by_one_copy(const Analysis& analysis, Calls accesses);
/// For a model so small that computing an op costs less than launching it.
Range saving_by_cpu(const Analysis& analysis);

}  // namespace trainlint::probe
