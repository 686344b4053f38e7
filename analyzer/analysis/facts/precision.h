#pragma once

#include "analyzer/analysis/facts/facts.h"

namespace trainlint::analysis {

/// What becomes of a tensor that was cast to full precision. Of several, the first listed counts.
enum class CastFate : uint8_t {
  kNeeded,     ///< It feeds a reduction, hand-written normalisation or code that cannot be read.
  kUndone,     ///< The next operation casts it back down.
  kSpreads,    ///< What follows runs in full precision.
  kRedundant,  ///< The next operation would have cast it anyway.
};

struct CastUse {
  CastFate fate = CastFate::kSpreads;
  const Operation* next = nullptr;
};

CastUse follow_cast(const Facts& facts, const Operation& cast);

/// Whether the layer runs on the GPU and is large enough for tensor cores to matter.
bool is_tensor_core_layer(const Facts& facts, const Operation& layer);

/// Whether it has no bf16 kernel, or throws on mixed dtypes where autocast does not step in.
bool rejects_bf16(const Operation& operation);

bool unscales_gradients(const Operation& operation);

/// Whether the gradients still carry a loss scale when the step gets to the operation.
bool has_scaled_gradients(const BatchLoop& step, const Operation& operation);

/// An object whose methods both scale the loss and unscale the gradients.
struct LossScaler {
  ObjectId object = 0;
  const Operation* unscale = nullptr;
};

std::vector<LossScaler> find_loss_scalers(const Facts& facts, const BatchLoop& step);

/// The first call that runs a tensor-core layer in fp32, in a step with no mixed precision at all.
const ModelCall* first_fp32_call(const Facts& facts, const BatchLoop& step, bool with_convolutions);
/// Where there is no such call, says why.
std::string_view why_no_fp32_call(const Facts& facts, const BatchLoop& step);

/// Whether the wait is a loss scaler's test of the gradients for overflow.
bool is_overflow_check(const BatchLoop& step, const Operation& wait);

}  // namespace trainlint::analysis
