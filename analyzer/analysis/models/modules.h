#pragma once

#include "analyzer/analysis/models/context.h"

namespace trainlint::analysis {

/// Makes the object one of LibTorch's modules, or an instance of a class derived from it.
void initialize_module(Context& context, ObjectId id, const torch::ModuleInfo& info,
                       llvm::ArrayRef<Operand> arguments);

/// Marks the current scope as a call of the module.
void note_module_call(Context& context, ObjectId id);

/// A model whose layers cannot be seen, on the device given.
Value make_script_module(Context& context, Device device);

/// The methods that LibTorch gives a module; nothing for any other.
std::optional<Value> call_module_method(Context& context, ObjectId id, const Call& call);

/// The module and everything registered under it, each once.
std::vector<ObjectId> module_tree(Context& context, ObjectId root);

/// Moves, casts or converts the weights of a module and of all that it registered.
void change_weights(Context& context, ObjectId root, const Options& change);
void change_weights(Context& context, ObjectId root, llvm::function_ref<void(Tensor&)> change);

/// One tensor that stands for all the module's parameters.
Tensor parameters_of(Context& context, ObjectId id);

}  // namespace trainlint::analysis
