#include "rules/fixes/graphed_call.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <string>

#include "analyzer/analysis/facts/calls.h"
#include "analyzer/analysis/facts/replay.h"
#include "analyzer/ir/queries.h"
#include "rules/fixes/hazards.h"

namespace trainlint::rules::fixes {
namespace {

using analysis::Facts;
using analysis::ModelCall;
using analysis::ScopeId;
using analysis::Tick;
using ir::Kind;
using ir::TypeKind;

bool is_made_of_tensors(const ir::Unit& unit, const ir::Type& type) {
  if (type.wrapper != ir::Wrapper::kNone && type.wrapper != ir::Wrapper::kOptional) return false;
  const bool is_group = type.kind == TypeKind::kTuple || type.kind == TypeKind::kSequence;
  return type.kind == TypeKind::kTensor ||
         (is_group && llvm::all_of(type.arguments, [&](ir::TypeId part) {
            return is_made_of_tensors(unit, unit.types[part]);
          }));
}

void require_plain_signature(Editor& editor, const Site& call) {
  for (const ir::Node& argument : arguments_of(*call.node)) {
    const Site site = moved_to(call, argument);
    const ir::Type& type = type_of(site);
    const bool is_setting = (is_plain(type.kind) || type.kind == TypeKind::kDevice) &&
                            type.wrapper == ir::Wrapper::kNone;
    if (!is_setting && !is_made_of_tensors(*call.unit, type)) {
      withhold("an argument is neither made of tensors nor a number", call);
    }
    if (editor.text_of(site).starts_with('{')) withhold("an argument is a braced list", call);
  }
  if (!is_made_of_tensors(*call.unit, type_of(call))) {
    withhold("the result is not made of tensors", call);
  }
}

/// A module's graphs serve all its calls, so nothing may change from the first to the last.
void require_replayable(const Facts& facts, const ModelCall& call) {
  Tick begin = UINT32_MAX;
  Tick end = 0;
  for (const ModelCall& other : facts.model_calls()) {
    const bool may_share = other.loop != 0 || other.site.node == call.site.node;
    if (other.model != call.model || !may_share) continue;
    const analysis::Scope& span =
        facts.scope(other.loop != 0 ? loop_keeping_model(facts, other) : own_scope(facts, other));
    begin = std::min(begin, span.begin);
    end = std::max(end, span.end);
  }
  for (const analysis::Obstacle& obstacle : obstacles_to_replay(facts, call, begin, end)) {
    withhold("on some path the program " + std::string(obstacle.what), obstacle.site);
  }
}

/// The run leaves out the branches that it takes to be dead, but a replay must not.
void require_no_effects_in_text(Editor& editor, const ModelCall& call,
                                llvm::DenseSet<const ir::Function*>& done) {
  const Facts& facts = editor.facts();
  const ScopeId own = own_scope(facts, call);
  for (ScopeId id = own; id < facts.run().scopes.size() && facts.is_inside(id, own); ++id) {
    const analysis::FunctionRef callee = facts.scope(id).call().callee;
    if (!callee || !done.insert(callee.entity).second) continue;
    const Site body{callee.unit, callee.entity, nullptr, &callee->body};
    require_no_hidden_code(editor, body);
    if (facts.scope(id).call().module == 0) continue;
    const analysis::HostEffects effects = editor.host_code().effects_of(callee);
    withhold_at("another branch of the model draws a host random number", effects.draws_random);
    withhold_at("another branch of the model changes a member or a global", effects.writes_state);
  }
}

}  // namespace

void replay_as_graph(Editor& editor, const ModelCall& call) {
  const Facts& facts = editor.facts();
  const Site& site = call.site;
  const bool draws = std::ranges::any_of(
      operations_in(facts, call),
      [](const analysis::Operation& operation) { return operation.has(torch::kRandom); });
  editor.describe("Replay the model's call as a CUDA graph",
                  draws && !call.in_eval_mode ? Changes::kState : Changes::kNothing);
  editor.include(kRemediesHeader);
  const ir::Node& node = *site.node;
  const bool is_forward = node.name == "forward";
  if (node.kind != Kind::kMethodCall || (!is_forward && node.name != "operator()")) {
    withhold("only 'forward' can be graphed in place; give 'graphed' a lambda for this call", site);
  }
  const Site object = moved_to(site, node.children[0]);
  const ir::Type& type = type_of(object);
  const bool calls_forward = is_forward || node.owner == "torch::nn::ModuleHolder";
  if (type.kind != TypeKind::kClass || type.wrapper == ir::Wrapper::kOptional || !calls_forward ||
      type.name.ends_with("AnyModule")) {
    withhold("the model is not held as a module, a holder or a pointer", site);
  }
  require_plain_signature(editor, site);
  if (facts.run().uses_streams) withhold("the program has streams of its own", site);

  llvm::DenseSet<const ir::Function*> done;
  for (const ModelCall* same : calls_at_same_sites(facts, {&call})) {
    require_replayable(facts, *same);
    require_no_effects_in_text(editor, *same, done);
  }

  editor.text_of(site);
  const SourceText& text = editor.source(site);
  uint32_t object_end = text.next_token(object.node->range.end);
  while (text.at(object_end) == ')') object_end = text.next_token(object_end + 1);
  uint32_t opening = object_end;
  if (is_forward) {
    const uint32_t name = text.offset_of(node.at);
    opening = text.next_token(name + node.at.length);
    const llvm::StringRef between = text.slice(object_end, name).trim();
    if (object_end >= name || (between != "." && between != "->")) opening = 0;
  }
  if (opening == 0 || text.at(opening) != '(') {
    withhold("the call is not of the form 'model->forward(...)'", site);
  }
  editor.replace(site, node.range.begin, node.range.begin, "trainlint::graphed(");
  editor.replace(site, object_end, opening, ")");
}

}  // namespace trainlint::rules::fixes
