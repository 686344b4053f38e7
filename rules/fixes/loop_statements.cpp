#include "rules/fixes/loop_statements.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/analysis/conventions.h"
#include "analyzer/analysis/facts/calls.h"
#include "analyzer/analysis/facts/host_values.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"
#include "rules/fixes/hazards.h"

namespace trainlint::rules::fixes {
namespace {

using analysis::Facts;
using analysis::HostAct;
using analysis::HostEvent;
using analysis::Operation;
using analysis::ScopeId;
using ir::Kind;
using ir::Node;
using ir::TypeKind;
using torch::is_one_of;

bool is_libtorchs(const ir::Unit& unit, const ir::Type& type) {
  return holds_tensors(unit, type) || type.wrapper == ir::Wrapper::kModuleHolder ||
         (torch::is_libtorch_name(type.name) && type.name != "c10::Scalar");
}

bool only_reads_back(const Operation& operation) {
  return operation.has(torch::kReadsElement | torch::kDetaches) ||
         operation.kind == analysis::OpKind::kDownload;
}

/// Whether it does the same when it happens a few steps later.
bool can_happen_later(const HostEvent& event, const ir::Function* own) {
  const Node& node = *event.site.node;
  const llvm::StringRef name = node.name;
  switch (event.act) {
    case HostAct::kReads:
      return (node.kind == Kind::kLocal &&
              (event.site.function == own || type_of(event.site).kind == TypeKind::kTensor)) ||
             !is_libtorchs(*event.site.unit, type_of(event.site));
    case HostAct::kWrites:
      return event.cell != 0 ? !is_libtorchs(*event.site.unit, type_of(event.site))
                             : node.has(ir::kLibrary);
    case HostAct::kCallsSystem:
      return !torch::is_libtorch_name(name) && !follows(name, analysis::Convention::kSleeps) &&
             !name.starts_with("MPI_") && !name.starts_with("nccl") && !name.starts_with("cu") &&
             !name.starts_with("hip") && !name.starts_with("nvtx");
    case HostAct::kRunsUnread:
      // Another library's logger, which is told something and not asked.
      return node.has(ir::kLibrary) && node.has(ir::kDiscarded) &&
             (node.kind == Kind::kMethodCall || name.starts_with("spdlog::") ||
              name.starts_with("fmt::"));
    case HostAct::kPrints:
    case HostAct::kDrawsRandom:
      return true;
    default:
      return false;
  }
}

class Splitter {
 public:
  Splitter(Editor& editor, const Site& loop, bool keep_rare_whole)
      : facts_(editor.facts()),
        text_(editor.source(loop)),
        loop_(loop),
        keep_rare_whole_(keep_rare_whole) {
    for (ScopeId id = 1; id < facts_.run().scopes.size(); ++id) {
      if (facts_.scope(id).is_loop() && facts_.scope(id).site.node == loop.node) gather(id);
    }
  }

  std::vector<Piece> run() && {
    split_compound(*loop_.node);
    return std::move(pieces_);
  }

 private:
  /// Where the loop's own text leads to the site.
  [[nodiscard]] uint32_t offset_of(ScopeId loop, const Site& site, ScopeId scope) const {
    const Site seen = seen_from(facts_, loop, site, scope);
    const Node* node =
        seen.node != nullptr && seen.node->range.end != 0 ? seen.node : seen.statement;
    // The last character belongs to a call, and not to its object.
    return node != nullptr && node->range.end != 0 ? node->range.end - 1 : loop_.node->range.begin;
  }

  void gather(ScopeId loop) {
    for (const HostEvent& event : host_events_in(facts_, loop)) {
      if (failing_arm(facts_, event.scope, std::max(loop, call_around(facts_, event.scope))) == 0 ||
          event.site.function == loop_.function) {
        events_.emplace(offset_of(loop, event.site, event.scope), &event);
      }
    }
    for (const Operation& operation : operations_in(facts_, loop)) {
      if (!only_reads_back(operation))
        tied_.insert(offset_of(loop, operation.site, operation.scope));
      if (operation.has(torch::kReadsElement))
        reads_.insert(offset_of(loop, operation.site, operation.scope));
    }
    for (const analysis::Reading& reading : facts_.run().readings) {
      if (facts_.is_inside(reading.scope, loop))
        clocks_.insert(offset_of(loop, reading.site, reading.scope));
    }
    const ScopeId own = call_around(facts_, loop);
    for (ScopeId id = loop + 1; id < facts_.run().scopes.size() && facts_.is_inside(id, loop);
         ++id) {
      const analysis::Scope& arm = facts_.scope(id);
      const Node* branch = arm.site.node;
      if (!arm.is_branch() || branch == nullptr || branch->children.empty()) continue;
      const ScopeId other = arm.branch().other_arm;
      if (call_around(facts_, id) == own) {
        const bool is_rare = arm.is_on_interval() || arm.is_rare() || arm.branch().leaves != 0;
        if (is_rare && branch->kind == Kind::kIf && other != 0)
          rare_.insert(&branch->children[other < id ? 2 : 1]);
      } else if (arm.branch().leaves == analysis::BranchScope::kEveryLoop &&
                 tests_a_value(arm.site)) {
        tied_.insert(offset_of(loop, arm.site, arm.parent));
      }
    }
  }

  /// A check of the value must stop the program before the next update.
  static bool tests_a_value(const Site& branch) {
    return ir::contains(branch.node->children[0], [&](const Node& node) {
      const TypeKind kind = type_of(moved_to(branch, node)).kind;
      return kind == TypeKind::kFloating || kind == TypeKind::kTensor;
    });
  }

  template <typename Map>
  static auto within(const Map& map, const Node& node) {
    return llvm::make_range(map.lower_bound(node.range.begin), map.lower_bound(node.range.end));
  }

  static bool is_in_any(uint32_t offset, llvm::ArrayRef<const Node*> nodes) {
    return llvm::any_of(nodes, [&](const Node* node) {
      return offset >= node->range.begin && offset < node->range.end;
    });
  }

  [[nodiscard]] const ir::Type& type(const Node& node) const {
    return loop_.unit->types[node.type];
  }

  /// Whether the text is host code, apart from expressions that are certain to be evaluated.
  bool find_fetched(const Node& node, bool is_certain, std::vector<const Node*>& fetched) const {
    const auto fetch = [&](const Node& part) {
      fetched.push_back(&part);
      return is_certain && !part.has(ir::kMacro);
    };
    if (node.kind == Kind::kMethodCall && type(node.children[0]).kind == TypeKind::kTensor) {
      if (is_one_of(node.name, "size numel dim")) return fetch(node);
      const Node* tensor = node.children.data();
      const auto stays_on_host = [](const Node& call) {
        return is_one_of(call.name, "cpu detach data") ||
               (call.name == "to" && call.children.size() == 2 &&
                as_written(call.children[1]).name.ends_with("kCPU"));
      };
      while (tensor->kind == Kind::kMethodCall && stays_on_host(*tensor))
        tensor = tensor->children.data();
      return node.name == "item" && fetch(*tensor);
    }
    const bool jumps = node.kind >= Kind::kReturn || node.has(ir::kNoReturn);
    if (jumps || node.kind == Kind::kLost || node.kind == Kind::kLambda ||
        node.has(ir::kRecovered) || node.has(ir::kStatic) ||
        is_libtorchs(*loop_.unit, type(node))) {
      return false;
    }
    const bool branches = is_control_flow(node.kind) || node.kind == Kind::kConditional ||
                          is_one_of(node.name, "&& ||");
    for (const Node& child : node.children) {
      const bool is_handed_over = !node.signature.empty() &&
                                  type(child).kind == TypeKind::kTensor &&
                                  !within(reads_, node).empty();
      const bool stays_certain =
          is_certain && node.kind != Kind::kLoop && (!branches || &child == node.children.data());
      if (is_handed_over ? !fetch(as_written(child)) : !find_fetched(child, stays_certain, fetched))
        return false;
    }
    return true;
  }

  bool is_movable(const Node& node, std::vector<const Node*>& fetched) const {
    if (node.has(ir::kMacro) || node.has(ir::kUnscoped) || !find_fetched(node, true, fetched))
      return false;
    const auto is_tied = [&](uint32_t offset) { return !is_in_any(offset, fetched); };
    const auto is_urgent = [&](const auto& entry) {
      return !is_in_any(entry.first, fetched) && !can_happen_later(*entry.second, loop_.function);
    };
    const auto is_rare = [&](const Node& part) { return rare_.contains(&part); };
    return (keep_rare_whole_ || !ir::contains(node, is_rare)) &&
           llvm::none_of(within(tied_, node), is_tied) &&
           llvm::none_of(within(events_, node), is_urgent);
  }

  void add(Piece piece) {
    if (piece.node->kind == Kind::kEmpty) return;
    Footprint& footprint = piece.footprint;
    for (const auto& [offset, event] : within(events_, *piece.node)) {
      if (is_in_any(offset, piece.fetched)) continue;
      const bool writes = event->act == HostAct::kWrites;
      const uint64_t cell = uint64_t{event->cell} << 32U;
      if (cell != 0) footprint.places[cell] |= writes;
      if (cell != 0 && piece.role == PieceRole::kMovable)
        footprint.places_by_name[event->site.node].push_back(cell);
      if (event->container != 0) footprint.places[event->container] |= writes;
      footprint.prints |= event->act == HostAct::kPrints ||
                          (event->act == HostAct::kRunsUnread && piece.role == PieceRole::kMovable);
      footprint.draws_random |=
          event->act == HostAct::kDrawsRandom && event->site.node->kind == Kind::kCall;
      footprint.may_reach_anything |=
          event->act == HostAct::kRunsUnread && !event->site.node->has(ir::kLibrary);
    }
    footprint.reads_clock = !within(clocks_, *piece.node).empty();
    const std::vector<const Node*> fetched = piece.fetched;
    pieces_.push_back(std::move(piece));
    for (const Node* part : fetched) add({part});
  }

  [[nodiscard]] bool is_braced(const Node& node) const {
    return node.kind == Kind::kBlock && !node.has(ir::kMacro) && text_.at(node.range.begin) == '{';
  }

  void split_compound(const Node& node) {
    for (const Node& child : node.children) {
      const bool is_body =
          node.kind == Kind::kIf ? &child != node.children.data() : &child == &node.children.back();
      if (!is_body) {
        add({&child});
      } else if (!rare_.contains(&child)) {
        split(child, nullptr);
      } else if (is_braced(child)) {
        for (const Node& statement : child.children) add({&statement, &child, PieceRole::kRare});
      } else {
        add({&child, nullptr, PieceRole::kRare});
      }
    }
  }

  void split(const Node& node, const Node* block) {
    std::vector<const Node*> fetched;
    const bool is_compound =
        node.kind == Kind::kIf || node.kind == Kind::kLoop || node.kind == Kind::kForEach;
    if (is_braced(node)) {
      for (const Node& statement : node.children) split(statement, &node);
    } else if (is_movable(node, fetched)) {
      add({&node, block, PieceRole::kMovable, std::move(fetched)});
    } else if (is_compound && !node.has(ir::kMacro)) {
      split_compound(node);
    } else if (node.kind == Kind::kBlock && !node.has(ir::kMacro) && !node.children.empty() &&
               node.children.back().kind == Kind::kLoop) {
      for (const Node& start : llvm::drop_end(node.children)) add({&start});
      split_compound(node.children.back());
    } else {
      add({&node, block});
    }
  }

  const Facts& facts_;
  const SourceText& text_;
  Site loop_;
  bool keep_rare_whole_;
  // By their offsets in the loop's text.
  std::multimap<uint32_t, const HostEvent*> events_;
  std::set<uint32_t> tied_;  ///< What cannot be put off.
  std::set<uint32_t> reads_;
  std::set<uint32_t> clocks_;
  llvm::DenseSet<const Node*> rare_;  ///< Arms of an `if`.
  std::vector<Piece> pieces_;
};

}  // namespace

std::vector<Piece> pieces_of(Editor& editor, const Site& loop, bool keep_rare_whole) {
  return Splitter(editor, loop, keep_rare_whole).run();
}

}  // namespace trainlint::rules::fixes
