#pragma once

#include "analyzer/analysis/models/context.h"

// Building modules, and their methods.
namespace trainlint::analysis {

/// Holds a module of any class. A Sequential hands out its members as these.
inline constexpr std::string_view kErasedModuleClass = "torch::nn::AnyModule";

/// Makes the object one of LibTorch's modules, or an instance of a class derived from it.
void initialize_module(Context& context, ObjectId id, const torch::ModuleInfo& info,
                       llvm::ArrayRef<Operand> arguments);

/// A model whose layers cannot be seen, on the device given.
Value make_script_module(Context& context, Device device);

/// The methods that LibTorch gives a module; nothing for any other.
Modelled call_module_method(Context& context, const Call& call);

}  // namespace trainlint::analysis
