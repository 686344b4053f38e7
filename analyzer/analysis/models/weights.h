#pragma once

#include "analyzer/analysis/models/context.h"

// A module's parameters and buffers.
namespace trainlint::analysis {

/// The module and everything registered under it, each once.
std::vector<ObjectId> module_tree(Context& context, ObjectId root);

/// Moves, casts or converts the weights of a module and of all that it registered.
void change_weights(Context& context, ObjectId root, const Options& change);
void change_weights(Context& context, ObjectId root, llvm::function_ref<void(Tensor&)> change);

/// Notes that the program takes care of the module, if it is one, so it needs no registering.
void look_after(Context& context, ObjectId id);

/// Notes that a member of `holder` is given another value. A layer whose weight is tied needs no
/// registering.
void note_replaced(Context& context, const Value& holder, const Value& before, const Value& after);

/// The modules in the value also stand for others, which may have other sizes.
void note_stand_ins(Context& context, const Value& value);

/// One tensor that stands for all the module's parameters.
Tensor parameters_of(Context& context, ObjectId id);

}  // namespace trainlint::analysis
