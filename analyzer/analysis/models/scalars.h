#pragma once

#include "analyzer/analysis/models/context.h"

// Host arithmetic: constants, counters, conditions and differences of clock readings.
namespace trainlint::analysis {

/// Any binary operator but `&&` and `||`, on operands that are not tensors.
Value apply_scalar_operator(Context& context, std::string_view op, const Operand& left,
                            const Operand& right);

Scalar negation(Scalar test);

/// `one || other`, where `one` is not a constant.
Scalar disjunction(const Scalar& one, const Scalar& other);

/// The operand as a condition.
Scalar truth_of(const Operand& operand);

/// An atomic flag as a condition. Such flags carry requests to stop, pause or save:
///     std::atomic<bool> save_requested;
///     if (save_requested) save();
Scalar signal_of(const Operand& flag);

/// Whether a pointer, optional or tensor holds something.
Scalar presence_of(const Operand& operand);

/// Notes that the value is printed, logged or stored, in case it is a duration.
void note_shown(Context& context, const Value& value);

/// What is left of the operands in the result of an unknown function of numbers.
Scalar derived_from(llvm::ArrayRef<Operand> operands);

}  // namespace trainlint::analysis
