#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/state/buffers.h"
#include "analyzer/analysis/state/heap.h"
#include "analyzer/analysis/state/recorder.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {

/// An evaluated expression.
struct Operand {
  Value value;
  Place place;                     ///< Empty unless it is an lvalue.
  const ir::Type* type = nullptr;  ///< As Clang saw it, if it came from source.
  const ir::Node* node = nullptr;
};

using Operands = llvm::SmallVector<Operand, 3>;

/// A call into a library, whose effect is modelled.
struct Call {
  std::string_view name;  ///< A method's own name, or a function's qualified one.
  Operand self;
  llvm::ArrayRef<Operand> arguments;
  const ir::Node* node = nullptr;
  const ir::Type* result = nullptr;

  /// Unknown past the last argument.
  [[nodiscard]] const Value& argument(size_t index) const {
    static const Value absent;
    return index < arguments.size() ? arguments[index].value : absent;
  }
  /// For a method of one object.
  [[nodiscard]] ObjectId receiver() const { return self.value.as<Objects>()->ids.front(); }
  [[nodiscard]] ir::TypeKind result_kind() const {
    return result != nullptr ? result->kind : ir::TypeKind::kUnknown;
  }
};

/// What the models of library code work on, and their way back into the user's code.
class Context {
 public:
  explicit Context(Run& run) : recorder(run, store), heap(store, recorder) {}
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context() = default;

  virtual Value call_method(const Value& object, std::string_view name,
                            llvm::ArrayRef<Operand> arguments) = 0;
  /// Calls a lambda, function, functor or module.
  Value call_value(const Value& callable, llvm::ArrayRef<Operand> arguments) {
    return call_method(callable, "operator()", arguments);
  }
  /// Calls a project's function by its qualified name; nothing if there is none.
  virtual std::optional<Value> call_function(std::string_view name,
                                             llvm::ArrayRef<Operand> arguments) = 0;
  virtual Value construct(const ir::Type& type, llvm::ArrayRef<Operand> arguments) = 0;
  /// Builds what a wrapper of this type holds.
  virtual Value emplace(const ir::Type& type, llvm::ArrayRef<Operand> arguments) = 0;
  virtual bool is_instance(const Operand& operand, const ir::Type& type) = 0;
  virtual void destroy(const Value& value) = 0;
  virtual void assign(const Operand& target, Value value) = 0;
  /// Runs `body` as the body of a loop.
  virtual void repeat(llvm::function_ref<void()> body) = 0;
  /// Runs `body` as the body of a loop that lives outside the project.
  void repeat_unseen(llvm::function_ref<void()> body) {
    repeat([&] {
      recorder.scope(recorder.innermost_loop()).kind.get<LoopScope>().passes = Passes::kUnseenCalls;
      body();
    });
  }
  /// One of the arguments of a type that the current function spelled.
  [[nodiscard]] virtual const ir::Type& type_of(ir::TypeId id) const = 0;

  /// The value of a call that returns a reference to these cells.
  Value refer_to(const Place& cells) {
    llvm::append_range(referenced, cells);
    return store.read(cells);
  }

  Store store;
  Recorder recorder;
  Heap heap;
  Buffers buffers{store, recorder, heap};
  unsigned modules_made = 0;
  /// How many calls are being tried on each of several receivers, of which only one is meant.
  unsigned open_guesses = 0;
  ObjectId statement_start = 0;  ///< The first object that the current statement may have made.
  ObjectId last_tested_container = 0;  ///< By `empty` or `size`.
  /// The origins of tensors that were reshaped in place, so that other handles to them are out of
  /// date.
  llvm::DenseSet<OpId> reshaped;
  /// What was registered or given new data, by its origin. Every handle to it sees that.
  llvm::DenseMap<OpId, Tensor> shared_changes;
  Place referenced;  ///< By the result of the call that is being evaluated.

  /// A call of the user's code that has not returned yet.
  struct OpenCall {
    ScopeId scope = 0;
    llvm::ArrayRef<Operand> arguments;
  };
  std::vector<OpenCall> open_calls;

  /// A custom autograd function whose forward pass has run and whose backward pass has not.
  struct PendingBackward {
    std::string_view owner;
    Value saved;
    Tensor output;
  };
  std::vector<PendingBackward> pending_backwards;
};

/// A call's result; nothing where the model does not apply to these arguments.
using Modelled = std::optional<Value>;
/// Gives a call of a library its effect.
using Model = Modelled (*)(Context&, const Call&);
/// Rows of a model and the names that it serves.
using Models = torch::NameTable<Model>;

inline Modelled apply_model(const Models& models, Context& context, const Call& call) {
  const Model* model = models.find(torch::leaf_of(call.name));
  return model != nullptr ? (*model)(context, call) : std::nullopt;
}

// Models that several tables use.
inline Modelled yield_unknown(Context& /*context*/, const Call& /*call*/) { return Value{}; }
inline Modelled yield_number(Context& /*context*/, const Call& /*call*/) { return Scalar{}; }
inline Modelled yield_self(Context& /*context*/, const Call& call) { return call.self.value; }

}  // namespace trainlint::analysis
