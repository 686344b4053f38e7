#pragma once

#include <cstdint>

namespace trainlint::torch {

using Traits = uint64_t;

/// What the analysis and the rules may ask of an operator. Its in-place form has the same traits.
enum Trait : Traits {
  // What it computes.
  kAdds = Traits{1} << 0U,
  kMultiplies = Traits{1} << 1U,
  kDivides = Traits{1} << 2U,
  kActivation = Traits{1} << 3U,
  kNormalizes = Traits{1} << 4U,   ///< A reduction that keeps every element, as softmax does.
  kSelects = Traits{1} << 5U,      ///< A reduction that picks elements, so it needs no precision.
  kTestsFinite = Traits{1} << 6U,  ///< `isfinite`, `isnan` or `isinf`.
  kUnscales = Traits{1} << 7U,     ///< Unscales gradients; its second argument flags an overflow.
  kRandom = Traits{1} << 8U,
  kBatchedProduct = Traits{1} << 9U,
  kCountsClasses = Traits{1} << 10U,  ///< It looks for the largest label unless it is told.

  // How it moves elements.
  kJoins = Traits{1} << 11U,
  kGathers = Traits{1} << 12U,
  kTiles = Traits{1} << 13U,       ///< Its second argument gives the number of copies on each axis.
  kBroadcasts = Traits{1} << 14U,  ///< Its second argument gives the sizes to broadcast to.
  kPermutes = Traits{1} << 15U,
  kSelectsRow = Traits{1} << 16U,  ///< Its third argument is an index.
  kDuplicates = Traits{1} << 17U,
  kFills = Traits{1} << 18U,    ///< It overwrites every element with one number.
  kAssigns = Traits{1} << 19U,  ///< It overwrites every element from another tensor.
  kDetaches = Traits{1} << 20U,

  // Its result.
  kSizedByData = Traits{1} << 21U,
  kKeepsDtype = Traits{1} << 22U,  ///< That of its first operand, whatever the others have.
  kCounts = Traits{1} << 23U,      ///< A factory of integers.
  kWholeWithoutOptions = Traits{1} << 24U,  ///< Given any options, it defaults to float.
  kUninitialized = Traits{1} << 25U,        ///< A factory that writes nothing.
  kFromValues = Traits{1} << 26U,           ///< A factory that copies numbers from the host.
  kDropsLayout = Traits{1} << 27U,          ///< Its result does not count as channels-last.
  kAlwaysContiguous = Traits{1} << 28U,

  // The host.
  kToHost = Traits{1} << 29U,
  kToGpu = Traits{1} << 30U,
  kReadsElement = Traits{1} << 31U,
  kHostAccessor = Traits{1} << 32U,

  // What breaks it.
  kRejectsBf16 = Traits{1} << 33U,  ///< It has no bf16 kernel, or throws on mixed dtypes.
  kRejectsBf16InPlace = Traits{1} << 34U,
  kReadsStrides = Traits{1} << 35U,  ///< And has no counterpart that does not.

  // More on what it computes.
  kSubtracts = Traits{1} << 42U,
  kSums = Traits{1} << 43U,         ///< Or averages.
  kTakesValues = Traits{1} << 44U,  ///< A factory whose elements are given by the host.

  // How its operands and its result lie in memory.
  kMayCopy = Traits{1} << 38U,  ///< A view if its operand is contiguous, and perhaps a copy if not.
  kTakesHostOperands = Traits{1} << 39U,  ///< Some operands of a GPU call may be CPU tensors.
  kKnowsStrides = Traits{1} << 41U,       ///< An accessor, which follows them.
  kNeedsFp32Input =
      Traits{1} << 40U,  ///< A cast before it changes its result, even under autocast.

  // Where it is declared, for the tests that compare the table with LibTorch's headers.
  kFrontendOnly = Traits{1} << 36U,  ///< A C++ function or method that ATen does not register.
  kCastsInside = Traits{1} << 37U,   ///< Its cast policy is that of the operators that it calls.
};

}  // namespace trainlint::torch
