#include "rules/fixes/loader_workers.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <string>

#include "analyzer/analysis/facts/calls.h"
#include "analyzer/analysis/facts/data_flow.h"
#include "analyzer/analysis/facts/host_values.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"
#include "rules/fixes/hazards.h"

namespace trainlint::rules::fixes {
namespace {

using analysis::BuiltLoader;
using analysis::Facts;
using analysis::HostEffects;
using analysis::HostEvent;
using analysis::Operation;
using analysis::ScopeId;
using ir::Kind;

constexpr std::string_view kTitle = "Give the loader four workers";

void require_no_shared_state(const HostEffects& effects) {
  withhold_at("the dataset or a transform calls code that was not read", effects.calls_unread);
  withhold_at("the dataset or a transform calls a library that may not allow threads",
              effects.calls_foreign);
  // Each worker has its own copy of a member, so all would draw the same numbers from an engine.
  withhold_at("the dataset or a transform changes a member, a global or a static",
              effects.writes_state);
  withhold_at("the dataset or a transform writes to memory that workers may share",
              effects.writes_shared);
  withhold_at(
      "the dataset or a transform uses a random generator that workers would share or repeat",
      effects.shares_generator);
}

/// A loader with batches under way throws when it is walked again.
void require_walked_to_end(Editor& editor, ScopeId loop) {
  const Facts& facts = editor.facts();
  const Site& site = facts.scope(loop).site;
  const ir::Range& range = site.node->range;
  const bool has_goto =
      llvm::is_contained(words_between(editor.source(site), range.begin, range.end), "goto");
  const auto may_leave = [](const auto& self, const ir::Node& node, bool can_break) -> bool {
    if (node.kind == Kind::kReturn || node.kind == Kind::kLost) return true;
    if (node.kind == Kind::kBreak) return can_break;
    const bool takes_break =
        node.kind == Kind::kLoop || node.kind == Kind::kForEach || node.kind == Kind::kSwitch;
    return node.kind != Kind::kLambda && llvm::any_of(node.children, [&](const ir::Node& child) {
             return self(self, child, can_break && !takes_break);
           });
  };
  if (site.node->kind != Kind::kForEach || has_goto ||
      may_leave(may_leave, site.node->children.back(), true)) {
    withhold("the loop may end early, and a loader with workers cannot start again then", site);
  }
  // A handler inside a loop further out goes on to the next walk.
  for (ScopeId id = loop; facts.scope(id).above.loop != 0; id = facts.scope(id).parent) {
    bool is_in_loop = facts.scope(call_around(facts, facts.scope(id).parent)).above.loop != 0;
    for (const ir::Node* outer : path_to(facts.scope(id).site)) {
      is_in_loop = is_in_loop || outer->kind == Kind::kLoop || outer->kind == Kind::kForEach;
      if (is_in_loop && outer->kind == Kind::kTry) {
        withhold(
            "an exception may end the loop early, and a loader with workers cannot start again "
            "then",
            site);
      }
    }
  }
  require_no_hidden_code(editor, site);
}

/// Workers run ahead of the loop, and would race with it.
void require_left_alone(const Facts& facts, ScopeId loop, const BuiltLoader& loader,
                        const HostEffects& effects) {
  for (const HostEvent& event : host_events_in(facts, loop)) {
    if (event.act != analysis::HostAct::kWrites) continue;
    const ir::Node& name = *event.site.node;
    const bool is_own_global = name.kind == Kind::kGlobal && !name.has(ir::kLibrary) &&
                               effects.globals.contains(name.name);
    if (is_own_global || llvm::is_contained(loader.cells, event.cell) ||
        llvm::is_contained(loader.objects, event.container)) {
      withhold("the loop changes something that the dataset reads", event.site);
    }
  }
  for (const Operation& operation : operations_in(facts, loop)) {
    if (!operation.is_in_place || operation.result.device != torch::Device::kCpu) continue;
    const bool uses_older = llvm::any_of(operation.operands, [&](analysis::OpId id) {
      const analysis::Tick made = facts.operation(origin_past_views(facts, id)).tick;
      return made != 0 && made < facts.scope(loop).begin;
    });
    if (uses_older)
      withhold("the loop writes to a tensor that the dataset may hold", operation.site);
  }
}

void require_no_other_walk(const Facts& facts) {
  for (const analysis::FunctionRef function : facts.run().entered) {
    const Site walk = find_in_function({function.unit, function.entity}, [](const Site& site) {
      return site.node->name == "begin" && site.node->owner.starts_with("torch::data::");
    });
    withhold_at("a loader is also walked by hand, and with workers cannot start again midway",
                walk);
  }
}

void write_workers(Editor& editor, const Site& call) {
  const Site last = moved_to(call, call.node->children.back());
  if (call.node->children.size() == 1) {
    editor.wrap(last, "", ", torch::data::DataLoaderOptions().workers(4)");
    return;
  }
  withhold_at("the loader's options are tuned by hand",
              find_in_function(call, [](const Site& site) {
                return site.node->owner == "torch::data::DataLoaderOptions" &&
                       torch::is_one_of(site.node->name, "max_jobs timeout enforce_ordering");
              }));
  const ir::Node& options = as_written(*last.node);
  const Site zero = find_in_function(call, [&](const Site& site) {
    return lies_in(site, last) && site.node->name == "workers" && site.node->children.size() == 2;
  });
  if (zero.node != nullptr && zero.node->children[1].kind == Kind::kNumber) {
    editor.replace(moved_to(zero, zero.node->children[1]), "4");
    return;
  }
  const std::string text = editor.text_of(last);
  if (text.starts_with('{')) withhold("the loader's options are a braced list", call);
  const bool is_chain = type_of(moved_to(last, options)).name == "torch::data::DataLoaderOptions" &&
                        text.ends_with(')') && options.kind != Kind::kConditional &&
                        text.find("DataLoaderOptions(") != std::string::npos;
  editor.wrap(last, is_chain ? "" : "torch::data::DataLoaderOptions(",
              is_chain ? ".workers(4)" : ").workers(4)");
}

}  // namespace

void add_workers(Editor& editor, const Operation& loader) {
  const Facts& facts = editor.facts();
  editor.describe(std::string(kTitle), Changes::kNothing);
  for (const BuiltLoader& built : facts.run().loaders) {
    if (facts.operation(built.made_by).site.node != loader.site.node) continue;
    if (!built.is_known) withhold("the dataset or a transform was not seen whole", loader.site);
    const HostEffects effects = editor.host_code().effects_of(
        built.classes, "get get_batch operator() apply apply_batch", built.functions);
    require_no_shared_state(effects);
    if (effects.draws_tensors.node != nullptr || effects.draws_random.node != nullptr) {
      editor.describe(std::string(kTitle), Changes::kState);
    }
    for (ScopeId id = 1; id < facts.run().scopes.size(); ++id) {
      const analysis::Scope& scope = facts.scope(id);
      if (scope.call().role == analysis::CallRole::kDataset && scope.call().callee) {
        const analysis::FunctionRef method = scope.call().callee;
        require_no_hidden_code(editor, {method.unit, method.entity, nullptr, &method->body});
      }
      if (scope.loop().loader != built.made_by) continue;
      require_walked_to_end(editor, id);
      require_left_alone(facts, id, built, effects);
    }
  }
  require_no_other_walk(facts);
  write_workers(editor, loader.site);
}

}  // namespace trainlint::rules::fixes
