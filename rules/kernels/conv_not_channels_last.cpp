#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>

#include <algorithm>

#include "analyzer/analysis/facts/calls.h"
#include "analyzer/analysis/facts/layout.h"
#include "analyzer/torch/name_table.h"
#include "rules/fixes/aliasing.h"
#include "rules/fixes/hazards.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using namespace fixes;

bool is_view(const ir::Node& node) {
  return node.kind == ir::Kind::kMethodCall && torch::is_one_of(node.name, "view view_as");
}

bool reads_layout(const Site& site) {
  const ir::Node& node = *site.node;
  return node.kind == ir::Kind::kMethodCall &&
         torch::is_one_of(node.name, "is_contiguous stride strides storage") &&
         type_of(moved_to(site, node.children[0])).kind == ir::TypeKind::kTensor;
}

/// Whether the result is contiguous, whatever the operands are.
bool restores_layout(const Operation& operation) {
  return operation.has(torch::kAlwaysContiguous) || operation.result.rank == 0;
}

void require_converted_input_to_reach_conv(const Facts& facts, const ModelCall& call) {
  const Operation* conv = *llvm::find_if(
      call.layers, [](const Operation* layer) { return layer->layer() == LayerKind::kConv; });
  const analysis::Tick begin = operations_in(facts, call).front().tick;
  for (const Operation* source = &facts.operation(conv->input.origin); source->tick >= begin;
       source = &facts.operation(source->input.origin)) {
    if (source->has(torch::kDropsLayout)) {
      withhold("the model reshapes its input, so its weights need converting instead",
               source->site);
    }
  }
}

/// The model would be given a copy, so its caller would no longer see the change.
void require_input_unchanged(const Facts& facts, const ModelCall& call) {
  const analysis::Operations own = operations_in(facts, call);
  for (const Operation& write : own) {
    const analysis::Tensor* target = &write.input;
    if (!write.is_in_place || target->role != analysis::TensorRole::kData) continue;
    while (facts.operation(target->origin).tick >= own.front().tick &&
           facts.operation(target->origin).does(Work::kView)) {
      target = &facts.operation(target->origin).input;
    }
    const bool is_given = target->origin != 0
                              ? facts.operation(target->origin).tick < own.front().tick
                              : !target->is_activation;
    if (is_given) withhold("the model changes its input in place", write.site);
  }
}

void make_reshape(Editor& editor, const Site& view) {
  const llvm::ArrayRef<ir::Node> arguments = arguments_of(*view.node);
  if (arguments.size() != 1 || type_of(moved_to(view, arguments[0])).kind == ir::TypeKind::kDtype) {
    withhold("a tensor's bytes are viewed as another dtype", view);
  }
  editor.rename(view, view.node->name == "view" ? "reshape" : "reshape_as");
}

/// Turns each `view` that may meet the new layout into `reshape`.
void prepare_users(Editor& editor, const ModelCall& call) {
  const Facts& facts = editor.facts();
  const analysis::Operations own = operations_in(facts, call);
  llvm::DenseSet<analysis::OpId> unaffected;
  llvm::DenseSet<const ir::Node*> seen;
  llvm::SmallMapVector<const ir::Function*, Site, 8> functions;
  for (const Operation* operation : reached_from(facts, call)) {
    const bool is_own = operation->tick <= own.back().tick;
    if (is_own && operation->site.function != call.site.function) {
      functions.try_emplace(operation->site.function, operation->site);
    }
    seen.insert(operation->site.node);
    const auto is_unaffected = [&](analysis::OpId id) {
      const Operation& source = facts.operation(id);
      // After a branch, the operand may as well be what the other arm left.
      if (!facts.is_unconditional(source.scope, operation->scope)) return false;
      return unaffected.contains(id) || (!is_own && source.tick < own.front().tick);
    };
    const bool is_new =
        operation->does(Work::kFactory) || operation->input.role != analysis::TensorRole::kData;
    const bool meets_layout =
        operation->kind == OpKind::kGrad || operation->layer() == LayerKind::kConv ||
        (!is_new && (operation->input.origin == 0 || operation->input.is_carried)) ||
        (!is_new && !llvm::all_of(operation->operands, is_unaffected)) ||
        (is_new && operation->result.is_activation);
    if (!meets_layout || (restores_layout(*operation) && operation->kind != OpKind::kGrad)) {
      unaffected.insert(operation->result.origin);
    }
    if (!meets_layout) continue;
    if (operation->kind == OpKind::kRawAccess || operation->has(torch::kReadsStrides)) {
      withhold(
          "a tensor whose layout would change reaches a pointer, an accessor or a custom kernel",
          operation->site);
    }
    if (operation->kind == OpKind::kUnread) {
      withhold("a tensor whose layout would change reaches code that could not be read",
               operation->site);
    }
    // `reshape`, `flatten` and `contiguous` give a view today, and would give a copy.
    if (operation->does(Work::kView) && operation->has(torch::kDropsLayout) &&
        !operation->has(torch::kPermutes)) {
      withhold_at("a view is written to, which 'reshape' might copy",
                  write_through(facts, *operation));
    }
    if (operation->site.node != nullptr && is_view(*operation->site.node)) {
      make_reshape(editor, operation->site);
    }
  }
  // Branches that this program does not take may be taken after the next edit to it.
  for (const auto& [function, site] : functions) {
    if (function == nullptr) continue;
    require_no_hidden_tensor_code(editor, site);
    if (const Site test = find_in_function(site, reads_layout); test.node != nullptr) {
      withhold("the model looks at a tensor's strides or storage", test);
    }
    ir::walk(function->body, [&](const ir::Node& node) {
      if (is_view(node) && !seen.contains(&node)) make_reshape(editor, moved_to(site, node));
    });
  }
}

void convert_input(Editor& editor, const ModelCall& call) {
  const llvm::ArrayRef<ir::Node> arguments = arguments_of(*call.site.node);
  const auto* input = llvm::find_if(arguments, [&](const ir::Node& argument) {
    return type_of(moved_to(call.site, argument)).kind == ir::TypeKind::kTensor;
  });
  if (input == arguments.end()) withhold("the model is handed no plain tensor", call.site);
  const size_t position = input - arguments.begin();
  const Site callee = callee_of(editor.facts(), call);
  if (callee.function != nullptr && position < callee.function->parameters.size()) {
    const ir::Type& parameter = callee.unit->types[callee.function->parameters[position].type];
    if (parameter.is_reference && !parameter.is_const) {
      withhold("the model takes its input by mutable reference", call.site);
    }
  }
  editor.include(kRemediesHeader);
  editor.wrap(moved_to(call.site, *input), "trainlint::channels_last(", ")");
}

void convert_to_channels_last(Editor& editor, const std::vector<const ModelCall*>& calls) {
  editor.describe("Convert the model's input to channels-last", Changes::kRounding);
  for (const ModelCall* call : calls_at_same_sites(editor.facts(), calls)) {
    require_input_unchanged(editor.facts(), *call);
    prepare_users(editor, *call);
  }
  for (const ModelCall* call : calls) {
    require_converted_input_to_reach_conv(editor.facts(), *call);
    convert_input(editor, *call);
  }
}

Silence judge(Reporter& reporter, const BatchLoop& loop,
              llvm::DenseSet<analysis::ObjectId>& covered) {
  const analysis::Run& run = reporter.facts().run();
  if (run.converts_unknown_weights) return "the program converts weights that may be this model's";
  std::vector<const ModelCall*> calls;
  for (const ModelCall& call : loop.model_calls) {
    if (runs_in_nchw(run, call)) calls.push_back(&call);
  }
  if (calls.empty()) return "no model here runs NCHW convolutions on a GPU that would gain";
  std::erase_if(calls, [&](const ModelCall* call) { return covered.contains(call->model); });
  if (calls.empty()) return "the model is reported in another loop";
  const auto regular = std::ranges::find_if(calls, &ModelCall::is_regular);
  const bool has_regular = std::ranges::any_of(loop.model_calls, &ModelCall::is_regular);
  if (has_regular && regular == calls.end()) return "the convolutions run only now and then";
  for (const ModelCall& other : loop.model_calls) covered.insert(other.model);
  reporter.report(has_regular ? **regular : *calls.front(),
                  "this model's convolutions run in NCHW: neither its weights nor its input are "
                  "channels-last",
                  "pass the input through 'trainlint::channels_last' of the remedies header, and "
                  "flatten with 'reshape', since 'view' would then throw");
  reporter.fix(convert_to_channels_last, calls);
  return kReported;
}

void check(Reporter& reporter) {
  // Converting a model once mends all its loops, so it is reported once, in training if it trains.
  llvm::DenseSet<analysis::ObjectId> covered;
  reporter.judge_loops(
      [&](Reporter& same, const BatchLoop& loop) { return judge(same, loop, covered); });
}

}  // namespace

Rule conv_not_channels_last() {
  return {.name = "conv-not-channels-last",
          .level = Level::kWarning,
          .category = Category::kKernels,
          .roles = kTraining | kEvaluation | kServing,
          .fix = FixKind::kUnsafe,
          .summary = "Convolutions run on the GPU in NCHW layout",
          .check = check};
}

}  // namespace trainlint::rules
