#include <algorithm>

#include "analyzer/analysis/interpret/interpreter.h"
#include "analyzer/analysis/link/host_acts.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using ir::Kind;

void note_capture(Recorder& recorder, const ir::Node& call) {
  std::vector<Capture>& captures = recorder.run().captures;
  if (torch::is_one_of(call.name, "capture_begin cudaStreamBeginCapture")) {
    captures.push_back({.begin = recorder.tick(), .is_by_hand = true});
  } else if (torch::is_one_of(call.name, "capture_end cudaStreamEndCapture") && !captures.empty()) {
    captures.back().end = recorder.tick();
  }
}

bool is_loop_variable(const ir::Node& name, const ir::Node* loop) {
  if (name.kind != Kind::kLocal || loop == nullptr || loop->kind != Kind::kForEach) return false;
  const auto declares = [&](const ir::Node& node) {
    return node.kind == Kind::kDeclare && node.slot() == name.slot();
  };
  return declares(loop->children[0]) || llvm::any_of(loop->children[0].children, declares);
}

/// Whether the expression gives another element of a list on each pass of the loop.
bool picks_element(const ir::Unit& unit, const ir::Node& node, const ir::Node* loop) {
  if (node.kind == Kind::kLocal) return is_loop_variable(node, loop);
  if (node.children.empty() || unit.types[node.children[0].type].kind == ir::TypeKind::kTensor) {
    return false;
  }
  if (node.kind == Kind::kIndex || (node.kind == Kind::kMethodCall && node.name == "at")) {
    const Kind key = node.children.back().kind;
    return key != Kind::kNumber && key != Kind::kText;
  }
  return node.kind == Kind::kUnary || torch::is_one_of(node.name, "value second");
}

}  // namespace

void Interpreter::note_access(HostAct act, const ir::Node& name, const Operand& operand) {
  HostEvent event{act,
                  {frame_->unit, frame_->function, recorder.site.statement, &name},
                  recorder.scope(),
                  recorder.tick()};
  const Object* held = heap.first(operand.value);
  if (held != nullptr && held->kind.is<Container>()) {
    event.container = operand.value.objects().front();
  }
  std::vector<HostEvent>& events = recorder.run().host_events;
  if (operand.place.empty() && act != HostAct::kReads) events.push_back(event);
  for (const CellId cell : operand.place) {
    event.cell = cell;
    event.age = store.existed_before(cell, 0) ? 0 : cell;
    events.push_back(event);
  }
}

void Interpreter::note_host_events(const ir::Node& node, const Operand& result) {
  const bool is_name = name_in(node) == &node;
  if (is_name) named_[&node] = {result.value, result.place};
  for (const ir::Node* name : names_written_by(*frame_->unit, node)) {
    // Through a pointer or a subscript, the target is not the variable that is named.
    const bool is_indirect = node.kind == Kind::kAssign && name != node.children.data();
    note_access(HostAct::kWrites, *name, named_.lookup(name));
    if (is_indirect && !result.place.empty()) {
      note_access(HostAct::kWrites, *name, {.place = result.place});
    }
  }
  if (node.kind == Kind::kCall || node.kind == Kind::kMethodCall) note_capture(recorder, node);

  const Surroundings around = recorder.surroundings();
  if (around.loop == 0) return;
  const Scope& loop = recorder.scope(around.loop);
  if (const std::optional<HostAct> act = act_of(*frame_->unit, node)) note_access(*act, node, {});
  const auto* tensor = result.value.as<Tensor>();
  if (tensor != nullptr && tensor->role != TensorRole::kData &&
      picks_element(*frame_->unit, node, loop.site.node)) {
    note_access(HostAct::kPicksWeights, node, {});
  }
  if (result.place.empty() || (!is_name && node.kind != Kind::kUnary)) return;
  const CellId first_new =
      std::max(loop.loop().first_cell, recorder.scope(around.model_call).call().first_cell);
  if (node.kind != Kind::kLocal || store.existed_before(result.place.front(), first_new)) {
    note_access(HostAct::kReads, node, result);
  }
}

}  // namespace trainlint::analysis
