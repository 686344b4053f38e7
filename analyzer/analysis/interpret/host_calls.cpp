#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/interpret/interpreter.h"
#include "analyzer/analysis/models/unread.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {

bool Interpreter::is_host_data(const Value& value, int depth) {
  constexpr int kDeepest = 3;
  if (value.is<Tensor>() || value.is<Options>()) return false;
  if (const auto* number = value.as<Scalar>()) return !number->is_time();
  if (depth == kDeepest) return true;
  const auto holds_host_data = [&](CellId cell) {
    return is_host_data(store.read(cell), depth + 1);
  };
  if (const auto* pointer = value.as<Pointer>()) {
    return llvm::all_of(pointer->target, holds_host_data);
  }
  return llvm::all_of(value.objects(), [&](ObjectId id) {
    const Object& object = heap[id];
    return !object.module() && !object.closure() &&
           !torch::is_libtorch_name(object.library_class) &&
           (!object.record || host_code_.is_plain(object.record)) &&
           std::ranges::all_of(object.items, holds_host_data, &Item::cell) &&
           llvm::all_of(llvm::make_second_range(object.fields), holds_host_data);
  });
}

// A template, or code with errors, may work on tensors without naming their type. So what the call
// is given counts too.
bool Interpreter::skips(FunctionRef function, const Value& self,
                        llvm::ArrayRef<Operand> arguments) {
  return host_code_.is_skippable(function) && is_host_data(self, 0) &&
         llvm::all_of(arguments,
                      [&](const Operand& given) { return is_host_data(given.value, 0); });
}

Value Interpreter::skip_call(FunctionRef function, const Value& self,
                             llvm::ArrayRef<Operand> arguments) {
  if (is_watched(recorder.site) && !recorder.is_exploring()) {
    recorder.run().skipped_calls.push_back({function, host_code_.effects_of(function)});
  }
  for (const Site& write : host_code_.written_globals(function)) {
    in_frame({.unit = write.unit}, [&] {
      for (const CellId cell : global(*write.node).place) heap.forget(cell);
      return Value{};
    });
  }
  Operands writable;
  for (const auto& [argument, parameter] : llvm::zip(arguments, function->parameters)) {
    const ir::Type& type = function.unit->types[parameter.type];
    const bool is_shared = type.is_reference || type.wrapper != ir::Wrapper::kNone;
    if (is_shared && !(type.is_const && type.wrapper == ir::Wrapper::kNone)) {
      writable.push_back(argument);
    }
  }
  forget_receiver(*this, self, function->signature);
  call_unread(*this, function->name, writable, nullptr);
  return {};
}

}  // namespace trainlint::analysis
