#include <optional>

#include "analyzer/analysis/facts/calls.h"
#include "analyzer/analysis/facts/precision.h"
#include "analyzer/analysis/facts/sizes.h"
#include "analyzer/ir/queries.h"
#include "rules/fixes/hazards.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using namespace fixes;

bool may_be_floating(const analysis::Tensor& tensor) { return !is_whole(tensor.dtype); }

void require_no_raw_access(const Operation& operation) {
  if (operation.kind == OpKind::kRawAccess && may_be_floating(operation.input)) {
    withhold("a tensor that would be bf16 reaches a pointer, an accessor or a custom kernel",
             operation.site);
  }
}

/// In bf16 the number next below 1 is 0.996, so such a bound is 1:
///     auto safe = probability.clamp(1e-7, 1 - 1e-7);
///     auto loss = -(1 - safe).log();
bool has_bound_just_below_one(const Operation& operation) {
  constexpr double kLastBelowOne = 0.996;
  const ir::Node* call = operation.site.node;
  if (call == nullptr || !is_call(call->kind) || !operation.result.needs_grad) return false;
  return llvm::any_of(arguments_of(*call), [&](const ir::Node& argument) {
    const ir::Node& bound = as_written(argument);
    if (type_of(moved_to(operation.site, bound)).kind != ir::TypeKind::kFloating) return false;
    return (bound.kind == ir::Kind::kNumber && bound.number > kLastBelowOne && bound.number < 1) ||
           (bound.kind == ir::Kind::kBinary && bound.name == "-" && bound.children[0].number == 1 &&
            bound.children[0].kind == ir::Kind::kNumber);
  });
}

void require_fit_for_autocast(const Operation& operation) {
  require_no_raw_access(operation);
  if (operation.kind == OpKind::kUnread) {
    withhold("the forward pass calls code that could not be read", operation.site);
  }
  if (operation.layer() == LayerKind::kRecurrent) {
    withhold("autocast runs recurrent layers in fp16, which needs a loss scaler", operation.site);
  }
  if (operation.does(Work::kElementwise) && has_bound_just_below_one(operation)) {
    withhold("bf16 cannot tell this bound from 1", operation.site);
  }
  if (rejects_bf16(operation) && may_be_floating(operation.input)) {
    withhold(fmt::format("'{}' may reject bf16", operation.name), operation.site);
  }
}

/// Whether it still works with autocast off and a bf16 operand beside fp32 ones.
bool takes_any_dtype(const Operation& operation) {
  return operation.kind != OpKind::kUnread && operation.wait != Wait::kUnseen &&
         !operation.does(Work::kLayer) && !rejects_bf16(operation) &&
         (operation.policy() == torch::CastPolicy::kNone ||
          (operation.does(Work::kReduction) && operation.policy() != torch::CastPolicy::kPromote) ||
          operation.tensor_count == 1);
}

/// Consecutive statements of one block, from the first forward pass to the loss.
struct Region {
  Statement first;
  Statement last;
};

class RegionFinder {
 public:
  RegionFinder(Editor& editor, const BatchLoop& step, const std::vector<const ModelCall*>& calls)
      : editor_(editor), facts_(editor.facts()), step_(step), calls_(calls) {}

  /// Throws Withheld, with a reason that only the reader of this code sees, if the step has no such
  /// shape or bf16 would do harm in or after it.
  Region find() {
    auto backwards = step_.all(OpKind::kBackward);
    if (std::ranges::distance(backwards) != 1) throw Withheld("no single backward pass");
    const Operation& backward = *backwards.front();
    level_ = backward.scope;
    while (!facts_.is_inside(calls_.front()->scope, level_)) level_ = facts_.scope(level_).parent;
    level_ = call_around(facts_, level_);

    const Statement end = editor_.statement_of(seen(backward));
    Region region{statement_beside(end, calls_.front()->layers.front()),
                  statement_beside(end, calls_.back()->layers.back())};
    for (const Operation* operation : step_.operations) {
      const bool makes_loss = operation->layer() == LayerKind::kLoss ||
                              operation->result.origin == backward.input.origin;
      if (!makes_loss || operation->tick < calls_.back()->layers.back()->tick ||
          operation->tick > backward.tick || lies_in(seen(*operation), end.site)) {
        continue;
      }
      region.last = statement_beside(end, operation);
    }
    if (region.first.begin > region.last.begin ||
        editor_.source(end.site).has_directive(region.first.begin, region.last.end)) {
      throw Withheld("no straight run of statements");
    }
    require_harmless(region);
    require_no_hidden_tensor_code(editor_, end.site);
    if (find_in_function(end.site, lets_tensor_escape).node != nullptr) {
      throw Withheld("a tensor outlives the step");
    }
    return region;
  }

 private:
  [[nodiscard]] Site seen(const Operation& operation) const {
    return seen_from(facts_, level_, operation.site, operation.scope);
  }

  /// The statement before `end`, in its block, that runs the operation.
  Statement statement_beside(const Statement& end, const Operation* operation) {
    if (end.block != nullptr && facts_.is_inside(operation->scope, level_)) {
      for (const ir::Node& sibling : end.block->children) {
        if (&sibling == end.site.node) break;
        const Site site = moved_to(end.site, sibling);
        if (lies_in(seen(*operation), site)) return editor_.statement_of(site);
      }
    }
    throw Withheld("not in the block of the backward pass");
  }

  /// In any call of the region's function, since evaluation may share it.
  [[nodiscard]] bool runs_in(const Region& region, const Operation& operation) const {
    return runs_between(facts_.run(), operation, file_of(region.first.site), region.first.begin,
                        region.last.end);
  }

  void require_harmless(const Region& region) const {
    for (const Operation& operation : operations_in(facts_, step_.scope)) {
      if (!runs_in(region, operation)) continue;
      require_fit_for_autocast(operation);
      const bool is_other_work = uses_tensor_cores(operation.layer()) && !operation.has_weights &&
                                 !operation.result.is_activation;
      if (is_other_work || operation.kind == OpKind::kUpdate || operation.kind == OpKind::kGrad) {
        throw Withheld("other work lies between");
      }
    }
    for (const ModelCall* call : calls_at_same_sites(facts_, calls_)) {
      for (const Operation* operation : reached_from(facts_, *call)) {
        if (!takes_any_dtype(*operation) && !runs_in(region, *operation)) {
          throw Withheld("later code needs fp32");
        }
      }
    }
  }

  Editor& editor_;
  const Facts& facts_;
  const BatchLoop& step_;
  const std::vector<const ModelCall*>& calls_;
  ScopeId level_ = 0;  ///< The innermost call that holds both the forward and the backward pass.
};

bool holds_only_tensors(const ir::Unit& unit, const ir::Type& type, bool may_nest) {
  if (type.wrapper != ir::Wrapper::kNone) return false;
  if (type.kind == ir::TypeKind::kTensor) return true;
  const bool is_group = type.kind == ir::TypeKind::kTuple || type.kind == ir::TypeKind::kSequence;
  return is_group && may_nest && llvm::all_of(type.arguments, [&](ir::TypeId part) {
           return holds_only_tensors(unit, unit.types[part],
                                     type.kind == ir::TypeKind::kTuple &&
                                         unit.types[part].kind == ir::TypeKind::kSequence);
         });
}

bool names_structured_binding(const Site& call) {
  llvm::SmallVector<uint32_t> bindings;
  ir::walk(call.function->body, [&](const ir::Node& node) {
    if (node.kind != ir::Kind::kUnpack) return;
    for (const ir::Node& part : llvm::drop_begin(node.children)) bindings.push_back(part.slot());
  });
  return ir::contains(*call.node, [&](const ir::Node& node) {
    return node.kind == ir::Kind::kLocal && llvm::is_contained(bindings, node.slot());
  });
}

void wrap_call(Editor& editor, const Site& call) {
  if (call.function != nullptr && names_structured_binding(call)) {
    withhold("before C++20 a lambda cannot capture a structured binding", call);
  }
  editor.wrap(call, "trainlint::autocast([&] { return ", "; })");
  if (!holds_only_tensors(*call.unit, type_of(call), /*may_nest=*/true)) {
    withhold("the model's result cannot be cast back to fp32", call);
  }
}

void add_autocast(Editor& editor, const BatchLoop& step) {
  const Facts& facts = editor.facts();
  editor.describe("Run the forward pass under bf16 autocast", Changes::kPrecision);
  editor.include(kRemediesHeader);
  std::vector<const ModelCall*> calls;
  for (const ModelCall& call : step.model_calls) {
    const auto gains = [&](const Operation* layer) { return is_tensor_core_layer(facts, *layer); };
    if (llvm::any_of(call.layers, gains)) calls.push_back(&call);
  }
  for (const ModelCall* call : calls_at_same_sites(facts, calls)) {
    llvm::for_each(operations_in(facts, *call), require_fit_for_autocast);
    for (const Site& inside : functions_of(operations_in(facts, *call))) {
      if (inside.function == call->site.function) continue;
      require_no_hidden_tensor_code(editor, inside);
      if (const Site escape = find_in_function(inside, lets_tensor_escape);
          escape.node != nullptr) {
        withhold("the model keeps a tensor, or gives it a hook, and it would be bf16", escape);
      }
    }
    for (const Operation* operation : reached_from(facts, *call)) require_no_raw_access(*operation);
  }

  std::optional<Region> region;
  try {
    region = RegionFinder(editor, step, calls).find();
  } catch (const Withheld&) {
    // Wrapping each call by itself keeps bf16 from all other code.
    for (const ModelCall* call : calls) {
      const auto holds_it = [&](const ModelCall* outer) {
        return outer->site.node->range != call->site.node->range &&
               lies_in(call->site, outer->site);
      };
      if (llvm::none_of(calls, holds_it)) wrap_call(editor, call->site);
    }
    return;
  }
  const std::string name = editor.new_name(region->first.site, "autocast");
  editor.surround(region->first, fmt::format("trainlint::Autocast {};", name), "");
  editor.surround(region->last, "", name + ".end();");
}

constexpr const char* kMessage = "the forward pass runs in fp32: autocast is off in this step";

Silence judge(Reporter& reporter, const BatchLoop& step) {
  const Facts& facts = reporter.facts();
  const ModelCall* call = first_fp32_call(facts, step, /*with_convolutions=*/true);
  if (call == nullptr) return why_no_fp32_call(facts, step);
  const auto is_recurrent = [](const Operation& layer) {
    return layer.layer() == LayerKind::kRecurrent;
  };
  const bool has_unsafe_loss = llvm::any_of(step.operations, [](const Operation* operation) {
    return operation->policy() == torch::CastPolicy::kForbidden;
  });
  std::string help = fmt::format(
      "declare 'trainlint::Autocast autocast;' of the remedies header before the forward pass, and "
      "call 'autocast.end();' {}",
      has_unsafe_loss ? "before binary cross entropy, which needs its input in fp32"
                      : "after the loss");
  if (step.first_call_with(is_recurrent) != nullptr) {
    help =
        "autocast runs recurrent layers in fp16 whatever its dtype, so they need a loss scaler "
        "too; the remedies header has both";
  }
  Finding& finding = reporter.report(*call, kMessage, std::move(help));
  constexpr uint32_t kNarrowestThatGains = 256;
  if (has_only_layers_under(step, kNarrowestThatGains)) finding.level = Level::kAdvice;
  reporter.fix(add_autocast, step);
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_variants(judge); }

}  // namespace

Rule missing_autocast() {
  return {.name = "missing-autocast",
          .level = Level::kWarning,
          .category = Category::kKernels,
          .roles = kTraining,
          .fix = FixKind::kUnsafe,
          .summary = "A training step runs its layers in fp32 with autocast off",
          .check = check};
}

}  // namespace trainlint::rules
