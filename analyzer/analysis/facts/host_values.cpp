#include "analyzer/analysis/facts/host_values.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using ir::Kind;
using ir::TypeKind;
using enum Steadiness;

Site at_node(Site site, const ir::Node& node) {
  site.node = &node;
  return site;
}

bool declares(const ir::Node& node, const ir::Node& name) {
  return node.kind == Kind::kDeclare && node.slot() == name.slot();
}

/// What one function's text says of a local variable.
struct Local {
  const ir::Node* declaration = nullptr;
  bool is_loop_variable = false;
  llvm::SmallVector<const ir::Node*, 2> writes;

  explicit Local(const Site& name) {
    const auto is_it = [&](const ir::Node* other) {
      return other->kind == Kind::kLocal && other->slot() == name.node->slot();
    };
    const auto is_declaration = [&](const ir::Node& node) { return declares(node, *name.node); };
    ir::walk(name.function->body, [&](const ir::Node& node) {
      if (is_declaration(node)) declaration = &node;
      if (node.kind == Kind::kForEach && ir::contains(node.children[0], is_declaration)) {
        is_loop_variable = true;
      }
      if (llvm::any_of(names_written_by(*name.unit, node), is_it)) writes.push_back(&node);
    });
  }
};

}  // namespace

llvm::ArrayRef<HostEvent> host_events_between(const Facts& facts, Tick begin, Tick end) {
  const llvm::ArrayRef<HostEvent> all = facts.run().host_events;
  return {std::ranges::lower_bound(all, begin, {}, &HostEvent::tick),
          std::ranges::upper_bound(all, end != 0 ? end : UINT32_MAX, {}, &HostEvent::tick)};
}

llvm::ArrayRef<HostEvent> host_events_in(const Facts& facts, ScopeId scope) {
  return host_events_between(facts, facts.scope(scope).begin, facts.scope(scope).end);
}

ScopeId failing_arm(const Facts& facts, ScopeId inner, ScopeId outer) {
  for (; inner > outer; inner = facts.scope(inner).parent) {
    if (facts.scope(inner).branch().leaves == BranchScope::kEveryLoop) return inner;
  }
  return 0;
}

HostWrites::HostWrites(const Facts& facts, Tick begin, Tick end) {
  for (const HostEvent& event : host_events_between(facts, begin, end)) {
    if (event.act != HostAct::kWrites) continue;
    if (event.cell != 0) by_cell_.try_emplace(event.cell, &event);
    if (event.container != 0) by_container_.try_emplace(event.container, &event);
  }
}

const HostEvent* HostWrites::to(const HostEvent& read) const {
  const HostEvent* write = by_cell_.lookup(read.cell);
  return write != nullptr ? write : by_container_.lookup(read.container);
}

LoopValues::LoopValues(const Facts& facts, ScopeId loop) : facts_(facts), loop_(loop) {
  const HostWrites writes(facts, loop);
  for (const HostEvent& event : host_events_in(facts, loop)) {
    if (event.act == HostAct::kReads) is_changed_[event.site.node] |= writes.to(event) != nullptr;
  }
}

Steadiness LoopValues::of_all(const Site& site, llvm::ArrayRef<ir::Node> nodes, ScopeId scope,
                              int depth) const {
  Steadiness worst = kSteady;
  for (const ir::Node& node : nodes) {
    if (worst != kVaries) worst = std::max(worst, of(at_node(site, node), scope, depth));
  }
  return worst;
}

Steadiness LoopValues::of_stored(const Site& name) const {
  const auto known = is_changed_.find(name.node);
  const bool is_fixed = name.unit->types[name.node->type].is_const;
  if (known == is_changed_.end()) return is_fixed ? kSteady : kVaries;
  // A library's caller may change it between two steps.
  return known->second || (facts_.scope(loop_).is_unseen_loop() && !is_fixed) ? kVaries : kSteady;
}

ScopeId LoopValues::frame_of(const Site& site, ScopeId scope) const {
  while (scope != 0 && facts_.scope(scope).call().callee.entity != site.function) {
    scope = facts_.scope(scope).parent;
  }
  return scope;
}

Steadiness LoopValues::of_local(const Site& name, ScopeId scope, int depth) const {
  if (name.function == nullptr) return kVaries;
  const Local local(name);
  const ScopeId frame = frame_of(name, scope);
  const Site& loop = facts_.scope(loop_).site;
  const bool is_in_pass =
      frame > loop_ ||
      (local.declaration != nullptr && loop.node != nullptr && loop.function == name.function &&
       ir::contains(*loop.node, [&](const ir::Node& node) { return &node == local.declaration; }));
  if (!is_in_pass || (local.declaration != nullptr && local.declaration->has(ir::kStatic))) {
    return of_stored(name);
  }
  if (local.is_loop_variable) return kVaries;

  Steadiness worst = kSteady;
  for (const ir::Node* write : local.writes) {
    // `x = x.sin()` is judged where it is an operand; a number that is assigned twice may differ.
    const bool is_tensor = name.unit->types[name.node->type].kind == TypeKind::kTensor;
    if (!is_tensor || write->kind != Kind::kAssign) return kVaries;
    worst = std::max(worst, of(at_node(name, write->children[1]), scope, depth + 1));
  }
  if (local.declaration != nullptr) {
    if (local.declaration->children.empty()) return kVaries;
    return std::max(worst, of_all(name, local.declaration->children, scope, depth + 1));
  }
  const std::vector<ir::Node>& parameters = name.function->parameters;
  const auto parameter =
      llvm::find_if(parameters, [&](const ir::Node& node) { return declares(node, *name.node); });
  const Scope& call = facts_.scope(frame);
  if (parameter == parameters.end() || call.site.node == nullptr ||
      !is_call(call.site.node->kind)) {
    return kVaries;
  }
  const size_t position =
      (parameter - parameters.begin()) + (call.site.node->kind == Kind::kMethodCall ? 1 : 0);
  if (position >= call.site.node->children.size()) {
    return parameter->children.empty() ? kVaries : worst;
  }
  return std::max(
      worst, of(at_node(call.site, call.site.node->children[position]), call.parent, depth + 1));
}

Steadiness LoopValues::of_call(const Site& call, ScopeId scope, int depth) const {
  const ir::Node& node = *call.node;
  const auto is_tensor = [&](const ir::Node& part) {
    return call.unit->types[part.type].kind == TypeKind::kTensor;
  };
  if (node.kind == Kind::kMethodCall && is_tensor(node.children[0])) {
    if (is_tensor(node) || is_option(call.unit->types[node.type].kind)) return kSteady;
    if (!torch::is_one_of(node.name, "size sizes numel dim")) return kVaries;
    const ir::Node& axis = node.children.back();
    const bool may_be_batch =
        node.name != "size" || (axis.kind == Kind::kNumber && axis.number == 0);
    return may_be_batch ? kByBatch : kBySize;
  }
  if (is_tensor(node) && torch::is_libtorch_name(node.name)) return kSteady;
  return is_pure_library_call(*call.unit, node) ? of_all(call, node.children, scope, depth)
                                                : kVaries;
}

Steadiness LoopValues::of(const Site& expression, ScopeId scope, int depth) const {
  constexpr int kDeepest = 10;
  const ir::Node& node = *expression.node;
  const ir::Type& type = expression.unit->types[node.type];
  if (depth > kDeepest || node.has(ir::kRecovered)) return kVaries;
  switch (node.kind) {
    case Kind::kEmpty:
    case Kind::kNumber:
    case Kind::kText:
    case Kind::kNull:
      return kSteady;
    case Kind::kThis: {
      const ScopeId frame = frame_of(expression, scope);
      const Scope& call = facts_.scope(frame);
      if (frame <= loop_ || call.call().module != 0) return kSteady;
      if (call.site.node == nullptr || call.site.node->kind != Kind::kMethodCall) return kVaries;
      return of(at_node(call.site, call.site.node->children[0]), call.parent, depth + 1);
    }
    case Kind::kLocal:
      return of_local(expression, scope, depth);
    case Kind::kGlobal:
      return node.has(ir::kLibrary) && torch::is_libtorch_name(node.name) ? kSteady
                                                                          : of_stored(expression);
    case Kind::kField:
      return std::max(of_stored(expression), of_all(expression, node.children, scope, depth));
    case Kind::kCall:
    case Kind::kMethodCall:
      return of_call(expression, scope, depth);
    case Kind::kUnary:
      if (node.name == "++" || node.name == "--" || is_changed_.lookup(&node)) return kVaries;
      [[fallthrough]];
    case Kind::kBinary:
      if (type.kind == TypeKind::kTensor && node.children.size() == 2) return kSteady;
      [[fallthrough]];
    case Kind::kIndex:
    case Kind::kConditional:
    case Kind::kCast:
    case Kind::kList:
    case Kind::kConstruct:
      return node.signature.empty() ? of_all(expression, node.children, scope, depth) : kVaries;
    default:
      return kVaries;
  }
}

}  // namespace trainlint::analysis
