#include "rules/fixes/late_plan.h"

#include <llvm/ADT/STLExtras.h>

#include <utility>

#include "analyzer/analysis/link/host_acts.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"
#include "rules/fixes/hazards.h"

namespace trainlint::rules::fixes {
namespace {

using ir::Kind;
using ir::Node;

void walk_outside(const Node& node, llvm::ArrayRef<const Node*> fetched,
                  llvm::function_ref<void(const Node&)> visit) {
  if (llvm::is_contained(fetched, &node)) return;
  visit(node);
  for (const Node& child : node.children) walk_outside(child, fetched, visit);
}

bool is_same_local(const Node& one, const Node& other) {
  return one.kind == Kind::kLocal && one.slot() == other.slot();
}

}  // namespace

LatePlan::LatePlan(Editor& editor, const Statement& loop, std::vector<Piece> pieces)
    : editor_(&editor), loop_(loop), pieces_(std::move(pieces)) {
  for (const Piece& piece : pieces_) {
    Names& names = names_.emplace_back();
    walk_outside(*piece.node, piece.fetched, [&](const Node& node) {
      if (node.kind == Kind::kLocal) names.locals.push_back(&node);
      llvm::append_range(names.written, analysis::names_written_by(*loop.site.unit, node));
      const bool may_change_object = node.kind == Kind::kMethodCall && !node.signature.empty() &&
                                     !node.signature.ends_with(" const");
      const Node* object = may_change_object ? analysis::name_in(node.children[0]) : nullptr;
      if (object != nullptr) names.written.push_back(object);
    });
  }
}

bool LatePlan::is_written(const Node& local, bool by_late_code) const {
  for (size_t piece = 0; piece < pieces_.size(); ++piece) {
    const auto is_it = [&](const Node* name) { return is_same_local(*name, local); };
    if (late_.contains(piece) == by_late_code && llvm::any_of(names_[piece].written, is_it))
      return true;
  }
  return false;
}

const Node* LatePlan::declaration_in_loop(const Node& local) const {
  const Node* found = nullptr;
  ir::walk(*loop_.site.node, [&](const Node& node) {
    if (node.kind == Kind::kDeclare && node.slot() == local.slot()) found = &node;
  });
  return found;
}

// The IR has one type for strings and for views of them.
bool LatePlan::may_be_view(const Node& local) const {
  if (type_of(moved_to(loop_.site, local)).kind != ir::TypeKind::kText) return false;
  const Node* declaration = declaration_in_loop(local);
  if (declaration == nullptr) return true;
  const SourceText& text = editor_->source(loop_.site);
  return !llvm::is_contained(
      words_between(text, declaration->range.begin, text.offset_of(declaration->at)), "string");
}

bool LatePlan::names(size_t piece, const Node& declaration) const {
  return declaration.kind == Kind::kDeclare &&
         llvm::any_of(names_[piece].locals,
                      [&](const Node* name) { return is_same_local(*name, declaration); });
}

std::vector<const Node*> LatePlan::copied_by(size_t piece) const {
  std::vector<const Node*> copied;
  for (const Node* local : names_[piece].locals) {
    const ir::Type& type = type_of(moved_to(loop_.site, *local));
    const Node* declaration = declaration_in_loop(*local);
    const auto is_declared_late = [&](size_t other) {
      return ir::contains(*pieces_[other].node,
                          [&](const Node& node) { return &node == declaration; });
    };
    if (is_plain(type.kind) && type.wrapper == ir::Wrapper::kNone && !may_be_view(*local) &&
        !is_written(*local, true) && (declaration != nullptr || is_written(*local, false)) &&
        llvm::none_of(late_, is_declared_late)) {
      copied.push_back(local);
    }
  }
  return copied;
}

bool LatePlan::is_repeatable(size_t piece) const {
  const Node& node = *pieces_[piece].node;
  if (node.kind != Kind::kDeclare || pieces_[piece].fetched.empty() ||
      pieces_[piece].block == nullptr || !is_number(type_of(site_of(piece)).kind) ||
      is_written(node, true) || is_written(node, false)) {
    return false;
  }
  bool is_fixed = true;
  walk_outside(node, pieces_[piece].fetched, [&](const Node& part) {
    const bool is_name =
        part.kind == Kind::kLocal || part.kind == Kind::kField || part.kind == Kind::kGlobal;
    const bool is_constant = type_of(moved_to(loop_.site, part)).is_const &&
                             part.kind != Kind::kField &&
                             (part.kind != Kind::kLocal || declaration_in_loop(part) == nullptr);
    const bool is_harmless_call =
        part.has(ir::kLibrary) && !analysis::act_of(*loop_.site.unit, part);
    if ((is_name && !is_constant && !part.has(ir::kLibrary)) ||
        (part.kind == Kind::kCall && !is_harmless_call) || !part.signature.empty()) {
      is_fixed = false;
    }
  });
  return is_fixed && !pieces_[piece].footprint.reads_clock;
}

bool LatePlan::conflict(size_t late, size_t other) const {
  const Footprint& own = pieces_[late].footprint;
  const Footprint& theirs = pieces_[other].footprint;
  if (names(other, *pieces_[late].node) || theirs.reads_clock || (own.prints && theirs.prints) ||
      (own.draws_random && theirs.draws_random)) {
    return true;
  }
  // The text also counts, since the run leaves out branches that it takes to be dead.
  const ir::Range& range = pieces_[other].node->range;
  const std::vector<llvm::StringRef> words =
      words_between(editor_->source(loop_.site), range.begin, range.end);
  const auto is_named = [&](const Node* name) {
    const bool is_own = name->kind == Kind::kLocal && declaration_in_loop(*name) != nullptr;
    const bool is_reachable =
        theirs.may_reach_anything && name->kind != Kind::kLocal && !name->has(ir::kLibrary);
    return is_reachable || (!is_own && name->kind != Kind::kThis &&
                            llvm::is_contained(words, llvm::StringRef(torch::leaf_of(name->name))));
  };
  if (llvm::any_of(names_[late].written, is_named)) return true;
  // Without types, any mention may be a write.
  const auto is_recovered = [](const Node& node) { return node.has(ir::kRecovered); };
  const auto is_shared = [&](const Node* local) { return llvm::is_contained(words, local->name); };
  if (ir::contains(*pieces_[other].node, is_recovered)) {
    const std::vector<const Node*> copied = copied_by(late);
    const auto is_unkept = [&](const Node* local) {
      return is_shared(local) && !llvm::is_contained(copied, local);
    };
    if (llvm::any_of(names_[late].locals, is_unkept)) return true;
  }

  llvm::SmallDenseSet<uint64_t> kept;
  for (const Node* local : copied_by(late)) kept.insert_range(own.places_by_name.lookup(local));
  return llvm::any_of(own.places, [&](const auto& place) {
    const auto shared = theirs.places.find(place.first);
    return shared != theirs.places.end() &&
           (place.second || (shared->second && !kept.contains(place.first)));
  });
}

bool LatePlan::needs_catching_up(size_t piece) const {
  // `exit` runs no destructor.
  if (pieces_[piece].role == PieceRole::kRare && pieces_[piece].node->has(ir::kNoReturn))
    return true;
  return !late_.contains(piece) &&
         llvm::any_of(late_, [&](size_t late) { return conflict(late, piece); });
}

std::vector<std::vector<size_t>> LatePlan::runs() const {
  std::vector<std::vector<size_t>> found;
  for (const size_t index : late_) {
    if (is_repeatable(index)) continue;
    const Piece& piece = pieces_[index];
    const Piece* last = found.empty() ? nullptr : &pieces_[found.back().back()];
    if (last == nullptr || piece.block == nullptr || last->block != piece.block ||
        last->node + 1 != piece.node) {
      found.emplace_back();
    }
    found.back().push_back(index);
  }
  return found;
}

void LatePlan::require_variables_to_last() const {
  for (const std::vector<size_t>& run : runs()) {
    for (const size_t piece : run) {
      const std::vector<const Node*> copied = copied_by(piece);
      for (const Node* local : names_[piece].locals) {
        const Node* declaration = declaration_in_loop(*local);
        const auto declares = [&](size_t other) {
          return (llvm::is_contained(run, other) || is_repeatable(other)) &&
                 ir::contains(*pieces_[other].node,
                              [&](const Node& node) { return &node == declaration; });
        };
        if (declaration != nullptr && !llvm::is_contained(copied, local) &&
            llvm::none_of(late_, declares)) {
          withhold("the statement needs '" + local->name + "', which ends with the pass",
                   site_of(piece));
        }
      }
      for (size_t other = 0; other < pieces_.size(); ++other) {
        if (!llvm::is_contained(run, other) && names(other, *pieces_[piece].node)) {
          withhold("the value is needed within the step", site_of(other));
        }
      }
    }
  }
}

void LatePlan::put_off(size_t piece) {
  if (pieces_[piece].role != PieceRole::kMovable) {
    withhold("the statement does more than hand the value to host code", site_of(piece));
  }
  const std::set<size_t> before = late_;
  try {
    late_.insert(piece);
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for (size_t other = 0; other < pieces_.size(); ++other) {
        if (pieces_[other].role == PieceRole::kRare || !needs_catching_up(other)) continue;
        if (pieces_[other].role == PieceRole::kFixed) {
          withhold(
              "code that cannot be put off shares a variable, a clock or the output with the "
              "statement",
              site_of(other));
        }
        late_.insert(other);
        has_grown = true;
      }
    }
    require_variables_to_last();
    for (const size_t late : late_) {
      const ir::Range& range = pieces_[late].node->range;
      for (const llvm::StringRef word :
           words_between(editor_->source(loop_.site), range.begin, range.end)) {
        if (torch::is_one_of(word, "__func__ __FUNCTION__ __PRETTY_FUNCTION__"))
          withhold("in a lambda the statement would name another function", site_of(late));
      }
      std::vector<const Node*> changed = names_[late].written;
      if (pieces_[late].node->kind == Kind::kDeclare) changed.push_back(pieces_[late].node);
      for (const Node* name : changed) {
        if (name->kind != Kind::kThis)
          require_no_use_in_idle_macro(*editor_, loop_.site, torch::leaf_of(name->name));
      }
    }
  } catch (const Withheld&) {
    late_ = before;
    throw;
  }
}

}  // namespace trainlint::rules::fixes
