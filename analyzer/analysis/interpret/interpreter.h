#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringSet.h>

#include <memory>
#include <unordered_map>

#include "analyzer/analysis/link/resolver.h"
#include "analyzer/analysis/models/context.h"

namespace trainlint::analysis {

/// Runs a program on abstract values and writes down what it does. Calls are entered, so every
/// fact has its calling context. A loop's body is explored once to learn what its passes change,
/// then recorded once in that steady state.
class Interpreter final : private Context {
 public:
  Interpreter(Resolver& resolver, HostCode& host_code, Run& run);

  void run_program();

 private:
  /// How a statement ended; where arms differ, the earliest listed counts.
  enum class Flow : uint8_t { kNormal, kContinue, kBreak, kReturn, kThrow };

  /// Where the paths of a `return`, `break` or `continue` meet.
  struct JumpTarget {
    Store::Checkpoint checkpoint;
    size_t owned_count = 0;
    ScopeId scope = 0;
    ScopeId loop = 0;  ///< The loop that a `break` to here leaves.
    std::vector<Path> paths;
  };

  /// A local variable whose destructor runs when its block ends.
  struct Owned {
    CellId cell = 0;
    const ir::Node* declaration = nullptr;
    bool owns_buffer = false;  ///< What it holds was made for it.
  };

  struct Frame {
    const ir::Unit* unit = nullptr;
    const ir::Function* function = nullptr;
    Value self;
    Slots slots = Slots();
    std::vector<Owned> owned;
    /// The uses of local numbers whose address was taken, each with what stands for its memory.
    std::vector<std::pair<const ir::Node*, ObjectId>> addressed;
    JumpTarget* on_return = nullptr;
    JumpTarget* on_break = nullptr;
    JumpTarget* on_continue = nullptr;
    ScopeId outermost_loop = 0;
    bool has_branched = false;
    bool returns_reference = false;
  };

  /// What a call did the last time that it was entered under the same facts.
  struct Summary {
    unsigned times_entered = 0;
    size_t effort = 0;
    bool builds = false;  ///< It makes modules.
    Value result;
    /// Before and after it. Set once the summary stands in for further calls.
    std::unique_ptr<std::array<ModeValues, 2>> modes;
  };

  // interpreter.cpp: the program and its variables
  Place& slot(const ir::Node& variable) { return frame_->slots[variable.slot()]; }
  Operand global(const ir::Node& node);
  Value type_test(const ir::Node& node);
  /// Evaluates what happened before the program got here: nothing of it is recorded.
  Value in_the_past(llvm::function_ref<Value()> evaluate);
  Value in_frame(Frame frame, llvm::function_ref<Value()> evaluate);
  Value adapt(Value value, const ir::Type& type);
  [[nodiscard]] const ir::Type& type_of(ir::TypeId id) const override {
    return frame_->unit->types[id];
  }
  void point_at(const ir::Node& node);
  [[nodiscard]] bool is_watched(const Site& site) const;
  bool spend_effort();

  // expressions.cpp
  Value value(const ir::Node& node) { return operand(node).value; }
  Operand operand(const ir::Node& node);
  Operand untyped_operand(const ir::Node& node);
  Operands operands(llvm::ArrayRef<ir::Node> nodes);
  Operand at(Place place) const;
  [[nodiscard]] Operand dereferenced(Operand pointer) const;
  Operand field(const ir::Node& node);
  Operand element(const ir::Node& node, bool takes_address = false);
  Operand unary(const ir::Node& node);
  Value binary(const ir::Node& node);
  Value logical(const ir::Node& node);
  Value bound_method(const Value& object, const Value& method);
  Value closure(const ir::Node& node);

  // assignments.cpp
  Operand assignment(const ir::Node& node);
  void assign(const Operand& target, Value value) override;
  void assign_through(const Object& tie, const Value& whole);
  void note_sum(const Operand& sum, const Value& total);
  void note_member_assigned(const ir::Node& assignment, const Operand& member, const Value& given);
  void note_written_into(const ir::Node& part, const Value& written);
  /// Marks a GPU that is picked under a test for one, since the other arm is never run.
  [[nodiscard]] Value as_chosen(Value value, bool is_conditional) const;

  // statements.cpp
  void execute(const ir::Node& node);
  void block(const ir::Node& node);
  void expression_statement(const ir::Node& node);
  void declare(const ir::Node& node);
  void return_statement(const ir::Node& node, size_t temporaries);
  /// Evaluates an expression, and records it if it makes a guard.
  Operand watching_for_guard(const ir::Node& node, const ir::Node& place);
  void bind(const ir::Node& variable, const Operand& initial);
  void unpack(const ir::Node& node, const Value& whole);
  void destroy_owned(size_t keep, const Value& returned = {});
  JumpTarget open_target();
  void jump(JumpTarget* target, Flow flow, Value value = {});
  Value close_target(JumpTarget& target);

  // log_macros.cpp
  /// Runs the statement if it is a conditional logging macro whose header is missing.
  bool run_log_macro(const ir::Node& statement);
  /// Runs a chain of `<<` as a rare branch if it writes the message of a failed check.
  bool run_failure_message(const ir::Node& chain);

  // branches.cpp
  Value branch(const ir::Node& node, const Scalar& test, llvm::function_ref<Value(bool)> arm);
  /// Explores `count` alternatives, none of which can jump.
  Value each_of(size_t count, llvm::function_ref<Value(size_t)> alternative);
  void switch_statement(const ir::Node& node);
  void try_statement(const ir::Node& node);
  void mark_if_leaving(ScopeId arm);

  // loops.cpp
  void counted_loop(const ir::Node& node);
  void test_condition(const ir::Node& condition);
  void range_loop(const ir::Node& node);
  Place range_items(const Operand& range);
  /// `pass` gets the number of the recorded pass, or -1 while exploring.
  void loop(llvm::function_ref<void(int)> pass, int recorded_passes = 1,
            const ir::Node* increment = nullptr);
  void run_pass(llvm::function_ref<void()> body);
  void explore(ScopeId loop, llvm::function_ref<void()> body);
  void repeat(llvm::function_ref<void()> body) override;

  // calls.cpp
  /// What the call yields, with its place if that is a reference.
  Operand call_result(llvm::function_ref<Value()> call);
  Value function_call(const ir::Node& node);
  Value method_call(const ir::Node& node);
  /// Records a wait if the user declared the callee to be one.
  void note_declared_wait(const ir::Node& call);
  Value dispatch(Call call);
  bool is_of_another_class(const Object& object, const ir::Node& call);
  Value dispatch_to(ObjectId id, Call call);
  std::optional<Value> call_on_unknown_object(Call& call);
  Value call_closure(const Closure& closure, llvm::ArrayRef<Operand> arguments);
  Value call_method(const Value& object, std::string_view name,
                    llvm::ArrayRef<Operand> arguments) override;
  std::optional<Value> call_function(std::string_view name,
                                     llvm::ArrayRef<Operand> arguments) override;
  /// Resolves a function, or with `record` a method of that class.
  FunctionRef resolve(std::string_view name, std::string_view signature,
                      llvm::ArrayRef<Operand> arguments, ClassRef record = {});
  int fit(const Operand& argument, const ir::Type& parameter);

  // activations.cpp
  Value invoke(FunctionRef function, const Value& self, llvm::ArrayRef<Operand> arguments);
  /// Enters a function or lambda, unless it has been entered often enough under the same facts.
  Value activate(Frame frame, const ir::Node& body, llvm::ArrayRef<ir::Node> parameters,
                 llvm::ArrayRef<Operand> arguments, const ir::Type* result);
  Value run_body(const ir::Node& body, llvm::ArrayRef<ir::Node> parameters,
                 llvm::ArrayRef<Operand> arguments);
  /// 0 unless the expression names a local number.
  ObjectId buffer_of_number(const ir::Node& name);
  void end_addressed_numbers(const ir::Node& body, llvm::ArrayRef<ir::Node> parameters,
                             const Value& returned);
  size_t context_key(const void* code, llvm::ArrayRef<Operand> arguments);
  Value reuse(const Summary& summary, llvm::ArrayRef<Operand> arguments);
  /// Whether a function that calls itself is thereby a training loop.
  bool recurses_to_train(ScopeId call);
  void repeat_recursion(const Frame& frame, const ir::Node& body,
                        llvm::ArrayRef<ir::Node> parameters, llvm::ArrayRef<Operand> arguments);

  // host_calls.cpp: calls that are not followed, because they lead to host code alone
  bool skips(FunctionRef function, const Value& self, llvm::ArrayRef<Operand> arguments);
  bool is_host_data(const Value& value, int depth);
  /// Treats the call as unread code.
  Value skip_call(FunctionRef function, const Value& self, llvm::ArrayRef<Operand> arguments);

  // host_events.cpp
  /// Writes down what the node did on the host, once it has been evaluated.
  void note_host_events(const ir::Node& node, const Operand& result);
  void note_access(HostAct act, const ir::Node& name, const Operand& operand);

  // objects.cpp
  Value construction(const ir::Node& node, const ir::Type& type);
  Value construct(const ir::Type& type, llvm::ArrayRef<Operand> arguments) override;
  Value construct(const ir::Type& type, llvm::ArrayRef<Operand> arguments, const ir::Node* node);
  Value emplace(const ir::Type& type, llvm::ArrayRef<Operand> arguments) override;
  bool is_instance(const Operand& operand, const ir::Type& type) override;
  Value default_value(const ir::Type& type);
  Value new_object(ClassRef record, llvm::ArrayRef<Operand> arguments, std::string_view signature);
  void run_constructor(ObjectId id, ClassRef record, llvm::ArrayRef<Operand> arguments,
                       std::string_view signature);
  void initialize_members(ObjectId id, ClassRef record, llvm::ArrayRef<ir::Node> initializers);
  void initialize_field(ObjectId id, ClassRef record, const ir::Node& field,
                        const ir::Node* written);
  void destroy(const Value& value) override;
  void run_destructors(ObjectId id, ClassRef record);

  // outside.cpp: values that come from code outside the project
  Value outside_value(const ir::Type& type, const ir::Unit& unit);
  Value outside_object(ClassRef record);
  Operands outside_arguments(FunctionRef function);
  void forget_settings(ObjectId id, int depth);
  bool is_reassigned(ClassRef record, std::string_view field);
  bool is_registered_flag(GlobalRef variable);

  /// The class of a braced list that has not yet met the type that it initializes.
  static constexpr std::string_view kBareList = "(list)";

  Resolver& resolver_;
  HostCode& host_code_;
  Frame* frame_ = nullptr;
  Flow flow_ = Flow::kNormal;
  bool in_phase_ = false;  ///< Inside a loop over phases, whose every pass is recorded.
  size_t effort_left_;
  llvm::DenseMap<const ir::Node*, CellId> statics_;
  llvm::DenseMap<const ir::Node*, Operand> named_;  ///< What each name last stood for.
  llvm::DenseMap<const ir::Class*, Value> outside_objects_;
  llvm::DenseSet<const ir::Function*> entered_;
  std::unordered_map<size_t, Summary> summaries_;
  llvm::DenseMap<llvm::hash_code, FunctionRef> resolved_;
  llvm::DenseMap<std::pair<const ir::Node*, ObjectId>, ScopeId> running_bodies_;
  llvm::DenseSet<const ir::Node*> repeated_bodies_;
  /// What each member was registered as before it was first replaced.
  llvm::DenseMap<CellId, Tensor> replaced_weights_;
  llvm::DenseMap<const ir::Unit*, llvm::StringSet<>> reassigned_fields_;
  llvm::DenseMap<const ir::Unit*, llvm::StringSet<>> registered_flags_;
  llvm::DenseMap<const ir::Class*, unsigned> running_constructors_;
  llvm::DenseSet<std::pair<const ir::Class*, ObjectId>> running_destructors_;
  llvm::DenseSet<std::pair<const ir::Class*, ObjectId>> built_bases_;
};

}  // namespace trainlint::analysis
