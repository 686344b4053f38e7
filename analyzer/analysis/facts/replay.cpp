#include "analyzer/analysis/facts/replay.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "analyzer/analysis/facts/calls.h"
#include "analyzer/analysis/facts/data_flow.h"
#include "analyzer/analysis/facts/host_values.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/layers.h"

namespace trainlint::analysis {
namespace {

using ir::Kind;

const ir::Type& type_at(const Site& site) { return site.unit->types[site.node->type]; }

bool has_host_operand(const Facts& facts, const Operation& operation) {
  const auto is_on_host = [](const Tensor& tensor) {
    return tensor.device == Device::kCpu && !tensor.is_empty;
  };
  // Only a 0-dim tensor can stay on the host beside a GPU operand.
  const auto is_host_number = [&](OpId id) {
    const Tensor& source = facts.operation(id).result;
    return is_on_host(source) && source.rank == 0 && id != operation.weights.origin;
  };
  return is_on_host(operation.input) || is_on_host(operation.result) ||
         llvm::any_of(operation.operands, is_host_number);
}

std::string_view obstacle_in(const Facts& facts, const Operation& operation) {
  if (operation.layer() == torch::LayerKind::kScript) return "runs layers that cannot be seen";
  switch (operation.kind) {
    case OpKind::kUnread:
      return describe(HostAct::kRunsUnread);
    case OpKind::kRawAccess:
      return "uses a pointer, a custom kernel or a custom autograd function";
    case OpKind::kUpload:
    case OpKind::kDownload:
      return "copies between the host and the GPU";
    case OpKind::kGrad:
      return "takes a derivative";
    case OpKind::kEmptyCache:
      return "empties the allocator's cache";
    default:
      break;
  }
  if (operation.wait != Wait::kNone) return "makes the host wait for the GPU";
  return has_host_operand(facts, operation) ? "works on a CPU tensor" : "";
}

bool is_parameter(const Site& name) {
  return name.node->kind == Kind::kLocal && name.function != nullptr &&
         llvm::any_of(name.function->parameters,
                      [&](const ir::Node& given) { return given.slot() == name.node->slot(); });
}

bool holds_tensors(const ir::Unit& unit, const ir::Type& type) {
  return type.kind == ir::TypeKind::kTensor || llvm::any_of(type.arguments, [&](ir::TypeId part) {
           return holds_tensors(unit, unit.types[part]);
         });
}

class ObstacleSearch {
 public:
  ObstacleSearch(const Facts& facts, const ModelCall& call, Tick begin, Tick end)
      : facts_(facts), call_(call), scope_(own_scope(facts, call)), begin_(begin), end_(end) {}

  std::vector<Obstacle> run() && {
    for (const Operation& operation : operations_in(facts_, scope_)) {
      add(operation.site, operation.scope, obstacle_in(facts_, operation));
    }
    for (const Reading& reading : facts_.run().readings) {
      if (facts_.is_inside(reading.scope, scope_))
        add(reading.site, reading.scope, "reads a clock");
    }
    add_host_events();
    add_changed_layers();
    add_arguments();
    facts_.follow(*call_.layers.back(), [&](const Operation& user) {
      if (user.kind == OpKind::kGrad && is_differentiated(facts_, user)) {
        add(user.site, 0, "takes a derivative that is differentiated again");
      }
      return true;
    });
    return std::move(found_);
  }

 private:
  void add(const Site& site, ScopeId scope, std::string_view what) {
    if (!what.empty() && failing_arm(facts_, scope, scope_) == 0) found_.push_back({site, what});
  }

  [[nodiscard]] bool outlives_call(const HostEvent& event) const {
    const bool is_pointed_to =
        event.container != 0 && type_at(event.site).wrapper != ir::Wrapper::kNone &&
        !facts_.is_inside(facts_.run().births[event.container].scope, scope_);
    return event.age < facts_.scope(scope_).call().first_cell || is_pointed_to;
  }

  [[nodiscard]] bool may_be_changed_unseen(const HostEvent& read) const {
    const ir::Type& type = type_at(read.site);
    if (!is_plain(type.kind) || type.is_const) return false;
    const auto is_unread = [](const HostEvent& event) {
      return event.act == HostAct::kRunsUnread && !event.site.node->has(ir::kLibrary);
    };
    if (read.site.node->kind == Kind::kGlobal &&
        llvm::any_of(host_events_between(facts_, begin_, end_), is_unread)) {
      return true;
    }
    return facts_.run().entry.is_library || llvm::any_of(call_.layers, [](const Operation* layer) {
             return layer->weights.is_unread;
           });
  }

  void add_host_events() {
    const HostWrites writes(facts_, begin_, end_);
    for (const HostEvent& event : host_events_in(facts_, scope_)) {
      if (event.act == HostAct::kPicksWeights || (event.is_access() && !outlives_call(event))) {
        continue;
      }
      if (event.act != HostAct::kReads) {
        add(event.site, event.scope, describe(event.act));
      } else if (is_parameter(event.site)) {
        continue;
      } else if (const HostEvent* write = writes.to(event)) {
        if (facts_.is_inside(write->scope, scope_)) continue;
        add(event.site, event.scope, "reads a host value that changes between passes");
        add(write->site, event.scope, "changes a host value that the call reads");
      } else if (may_be_changed_unseen(event)) {
        add(event.site, event.scope, "reads a host value that unseen code may change");
      }
    }
  }

  /// LibTorch's layers read their options on every call, as in `dropout->options.p(rate)`.
  void add_changed_layers() {
    const CellId first_new = facts_.scope(call_.loop).loop().first_cell;
    for (const HostEvent& event : host_events_between(facts_, begin_, end_)) {
      if (event.act != HostAct::kWrites || event.age >= first_new) continue;
      const ir::Type& type = type_at(event.site);
      const bool is_layers = event.site.node->kind != Kind::kLocal || !is_parameter(event.site);
      if (is_layers && type.name.starts_with("torch::nn::") &&
          torch::is_settings_class(type.name)) {
        add(event.site, 0, "changes a layer's options between passes");
      }
    }
  }

  void add_arguments() {
    const ir::Node& call = *call_.site.node;
    std::optional<LoopValues> values;
    for (const ir::Node& argument :
         llvm::drop_begin(call.children, call.kind == Kind::kMethodCall ? 1 : 0)) {
      Site site = call_.site;
      site.node = &argument;
      if (holds_tensors(*site.unit, type_at(site)) || argument.type == 0) continue;
      if (!values) values.emplace(facts_, loop_keeping_model(facts_, call_));
      if (values->of(site, call_.scope) == Steadiness::kVaries) {
        add(call_.site, 0, "is given a host value that may change between passes");
      }
    }
  }

  const Facts& facts_;
  const ModelCall& call_;
  ScopeId scope_;
  Tick begin_;
  Tick end_;
  std::vector<Obstacle> found_;
};

}  // namespace

bool is_captured(const Facts& facts, const ModelCall& call) {
  const auto holds = [](const Capture& capture, const ModelCall& inner) {
    return capture.begin < inner.layers.front()->tick && inner.layers.front()->tick < capture.end;
  };
  return llvm::any_of(facts.run().captures, [&](const Capture& capture) {
    if (!capture.is_by_hand) return holds(capture, call);
    return llvm::any_of(facts.model_calls(), [&](const ModelCall& other) {
      return other.model == call.model && holds(capture, other);
    });
  });
}

ScopeId loop_keeping_model(const Facts& facts, const ModelCall& call) {
  const ScopeId birth = facts.run().births[call.model].scope;
  ScopeId loop = call.loop;
  for (ScopeId outer = facts.scope(loop).above.loop; outer != 0 && !facts.is_inside(birth, outer);
       outer = facts.scope(outer).above.loop) {
    loop = outer;
  }
  return loop;
}

std::vector<Obstacle> obstacles_to_replay(const Facts& facts, const ModelCall& call, Tick begin,
                                          Tick end) {
  return ObstacleSearch(facts, call, begin, end).run();
}

}  // namespace trainlint::analysis
