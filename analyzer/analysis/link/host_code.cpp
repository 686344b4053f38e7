#include "analyzer/analysis/link/host_code.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/analysis/conventions.h"
#include "analyzer/analysis/link/host_acts.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"
#include "analyzer/torch/operators.h"
#include "analyzer/torch/runtime.h"

namespace trainlint::analysis {
namespace {

using ir::Kind;
using ir::TypeKind;

/// In nodes of the IR, with those of its callees: about 200 lines of code.
constexpr size_t kLargestHelper = 2000;
/// C functions that share nothing but what they are given.
constexpr std::string_view kReentrant =
    "fopen fclose fread fseek ftell fgets fscanf sscanf snprintf sprintf strlen strcmp memcpy "
    "memset malloc free atoi atof strtod strtol";

template <typename Visitor>
void walk_function(const ir::Function& function, const Visitor& visit) {
  for (const auto* nodes : {&function.parameters, &function.initializers}) {
    for (const ir::Node& node : *nodes) ir::walk(node, visit);
  }
  ir::walk(function.body, visit);
}

bool holds_callable(const ir::Unit& unit, const ir::Type& type) {
  return type.kind == TypeKind::kFunction || llvm::any_of(type.arguments, [&](ir::TypeId part) {
           return holds_callable(unit, unit.types[part]);
         });
}

/// The variable or member that an lvalue is a part of.
const ir::Node& root_of(const ir::Node& lvalue) {
  const ir::Node* root = &lvalue;
  while (root->kind == Kind::kField || root->kind == Kind::kIndex || root->kind == Kind::kUnary ||
         root->kind == Kind::kCast) {
    root = root->children.data();
  }
  return *root;
}

bool assigns(const ir::Node& node) {
  return node.kind == Kind::kAssign ||
         (node.kind == Kind::kUnary && (node.name == "++" || node.name == "--"));
}

/// The operands that the node may write to.
llvm::ArrayRef<ir::Node> written_by(const ir::Node& node) {
  if (is_call(node.kind) || node.name == ">>") return node.children;
  const bool writes = assigns(node) || (node.kind == Kind::kUnary && node.name == "&");
  return llvm::ArrayRef(node.children).take_front(writes ? 1 : 0);
}

/// Whether the node runs unread code, given that no definition of a callee was found.
bool is_unread(const ir::Node& node) {
  const bool calls =
      node.kind == Kind::kCall || node.kind == Kind::kMethodCall || node.kind == Kind::kFunction;
  return node.kind == Kind::kLost || (calls && !node.has(ir::kLibrary));
}

/// Gathers what one function's or lambda's own text shows.
class EffectSearch {
 public:
  EffectSearch(const Site& code, HostEffects& effects) : code_(code), effects_(effects) {}

  void visit(const ir::Node& node) {
    if (node.kind == Kind::kDeclare) locals_[node.slot()] = &node;
    if (node.kind == Kind::kGlobal) effects_.globals.insert(node.name);
    const std::optional<HostAct> act = act_of(*code_.unit, node);
    note(effects_.prints, node, act == HostAct::kPrints);
    note(effects_.draws_random, node, act == HostAct::kDrawsRandom);
    note(effects_.shares_generator, node,
         node.kind == Kind::kCall &&
             (act == HostAct::kDrawsRandom || node.name.starts_with("cv::rand") ||
              node.name == "cv::theRNG"));
    for (const ir::Node* name : names_written_by(*code_.unit, node)) note_write(node, *name);
    if (node.kind == Kind::kAssign) note_tensor_write(node, node.children[0]);
    if (node.kind == Kind::kIndex) note_insertion(node);
    if (node.kind != Kind::kCall && node.kind != Kind::kMethodCall) return;
    const std::string_view leaf = torch::leaf_of(node.name);
    const std::string& home = node.kind == Kind::kCall ? node.name : node.owner;
    if (torch::is_libtorch_name(home)) {
      const torch::Operator* op = torch::find_operator(leaf);
      note(effects_.draws_tensors, node, op != nullptr && op->has(torch::kRandom));
      note(effects_.shares_generator, node, leaf == "manual_seed");
      if (torch::is_in_place_form(leaf) && !node.children.empty()) {
        note_tensor_write(node, node.children[0]);
      }
    } else if (node.has(ir::kLibrary)) {
      const bool is_known = home.starts_with("std::") || home.starts_with("__") ||
                            home.starts_with("cv::") ||
                            (home.find("::") == std::string::npos &&
                             (act != HostAct::kCallsSystem || torch::is_one_of(leaf, kReentrant)));
      note(effects_.calls_foreign, node,
           !is_known || torch::is_one_of(leaf, "imshow waitKey strtok localtime srand"));
    }
  }

 private:
  void note(Site& first, const ir::Node& node, bool applies) const {
    if (applies && first.node == nullptr) first = {code_.unit, code_.function, &node, &node};
  }

  void note_write(const ir::Node& node, const ir::Node& name) {
    const ir::Node& root = root_of(name);
    if (root.kind == Kind::kGlobal && root.has(ir::kLibrary)) return;
    if (root.kind != Kind::kLocal) {
      const bool is_being_built = root.kind == Kind::kThis && code_.function != nullptr &&
                                  code_.function->role == ir::FunctionRole::kConstructor;
      note(effects_.writes_state, node, !is_being_built);
      return;
    }
    // What has no declaration here was captured.
    const ir::Node* local = locals_.lookup(root.slot());
    note(effects_.writes_state, node, local == nullptr || local->has(ir::kStatic));
    if (local == nullptr) return;
    const ir::Type& type = code_.unit->types[local->type];
    note(effects_.writes_shared, node, type.is_reference || type.wrapper == ir::Wrapper::kPointer);
  }

  /// A map's subscript inserts a key that it lacks.
  void note_insertion(const ir::Node& subscript) {
    const ir::Node* name = name_in(subscript);
    if (name == nullptr || code_.unit->types[subscript.children[0].type].kind != TypeKind::kMap)
      return;
    const ir::Node* local = name->kind == Kind::kLocal ? locals_.lookup(name->slot()) : nullptr;
    const bool is_own = local != nullptr && !local->has(ir::kStatic) &&
                        !code_.unit->types[local->type].is_reference &&
                        code_.unit->types[local->type].wrapper == ir::Wrapper::kNone;
    note(effects_.writes_shared, subscript, !is_own);
  }

  void note_tensor_write(const ir::Node& node, const ir::Node& target) {
    const ir::Node* name = name_in(target);
    if (name == nullptr || code_.unit->types[name->type].kind != TypeKind::kTensor ||
        (name == &target && node.name == "=")) {
      return;
    }
    // A copy of a tensor shares its elements.
    const ir::Node* local = name->kind == Kind::kLocal ? locals_.lookup(name->slot()) : nullptr;
    if (local != nullptr && !local->children.empty() && local->children[0].has(ir::kCopy)) {
      name = local->children[0].children.data();
    }
    const ir::Node& root = root_of(*name);
    const ir::Node* own = root.kind == Kind::kLocal ? locals_.lookup(root.slot()) : nullptr;
    const bool is_lasting =
        root.kind == Kind::kThis || root.kind == Kind::kGlobal ||
        (root.kind == Kind::kLocal && (own == nullptr || own->has(ir::kStatic)));
    note(effects_.writes_shared, node, is_lasting);
  }

  Site code_;
  HostEffects& effects_;
  llvm::DenseMap<uint32_t, const ir::Node*> locals_;
};

}  // namespace

bool HostCode::is_plain(ClassRef record) {
  // A class that holds itself is judged by its other members.
  if (const auto [known, is_new] = plain_classes_.try_emplace(record.entity, true); !is_new) {
    return known->second;
  }
  const auto is_host = [&](ir::TypeId type) { return !is_relevant(*record.unit, type); };
  const bool plain = llvm::all_of(record->bases, is_host) &&
                     std::ranges::all_of(record->fields, is_host, &ir::Node::type);
  return plain_classes_[record.entity] = plain;
}

bool HostCode::is_relevant(const ir::Unit& unit, ir::TypeId type) {
  const ir::Type& own = unit.types[type];
  if (own.kind == TypeKind::kTensor || is_option(own.kind)) return true;
  if (!is_object(own.kind)) return false;
  if (const auto known = relevant_types_.find(&own); known != relevant_types_.end()) {
    return known->second;
  }
  const ClassRef record = own.kind == TypeKind::kClass && !own.is_library
                              ? resolver_.record(own.name, unit)
                              : ClassRef{};
  const bool relevant =
      torch::is_libtorch_name(own.name) || (record && !is_plain(record)) ||
      llvm::any_of(own.arguments, [&](ir::TypeId part) { return is_relevant(unit, part); });
  return relevant_types_[&own] = relevant;
}

bool HostCode::is_relevant(const ir::Unit& unit, const ir::Node& node) {
  if (is_relevant(unit, node.type) || node.has(ir::kKernelLaunch)) return true;
  if (node.kind == Kind::kField || node.kind == Kind::kGlobal) {
    // A stored callable may lead anywhere.
    return holds_callable(unit, unit.types[node.type]) || torch::is_libtorch_name(node.name);
  }
  const bool is_method = node.kind == Kind::kMethodCall;
  if (!is_method && node.kind != Kind::kCall && node.kind != Kind::kFunction) return false;
  const std::vector<std::string>& waiting = resolver_.input().waiting_functions;
  if (!waiting.empty() &&
      llvm::is_contained(waiting, is_method ? node.owner + "::" + node.name : node.name)) {
    return true;
  }
  if (follows(node.name, Convention::kReadsOtherTimer)) return true;
  if (!is_method) return torch::is_libtorch_name(node.name) || torch::find_runtime_call(node.name);
  // These are taken for LibTorch's even on a receiver of unknown type.
  return node.owner.empty() &&
         torch::is_one_of(node.name, "item cpu cuda backward forward step zero_grad synchronize");
}

HostCode::Body& HostCode::body_of(FunctionRef function) {
  const auto [entry, is_new] = bodies_.try_emplace(function.entity);
  Body& body = entry->second;
  if (!is_new) return body;
  const ClassRef owner =
      function->owner.empty() ? ClassRef{} : resolver_.record(function->owner, *function.unit);
  body.is_relevant = (owner && !is_plain(owner)) ||
                     llvm::is_contained(resolver_.input().step_functions, function->name);
  if (body.is_relevant) return body;
  walk_function(*function.entity, [&](const ir::Node& node) {
    ++body.size;
    body.is_relevant = body.is_relevant || is_relevant(*function.unit, node);
  });
  return body;
}

void HostCode::add_lifetime(ClassRef record, std::vector<FunctionRef>& callees, int depth) {
  constexpr int kDeepestMember = 4;
  if (!record || depth > kDeepestMember) return;
  for (const char* member : {"::(constructor)", "::(destructor)"}) {
    llvm::append_range(callees, resolver_.overloads(record->name + member, {}, *record.unit));
  }
  for (const ClassRef base : resolver_.bases(record)) add_lifetime(base, callees, depth + 1);
  for (const ir::Node& field : record->fields) {
    const ir::Type& type = record.unit->types[field.type];
    if (type.kind != TypeKind::kClass || type.is_library || type.wrapper != ir::Wrapper::kNone) {
      continue;
    }
    add_lifetime(resolver_.record(type.name, *record.unit), callees, depth + 1);
  }
}

void HostCode::add_callees(const ir::Unit& unit, const ir::Node& node,
                           std::vector<FunctionRef>& callees) {
  const ir::Type& type = unit.types[node.type];
  if (node.kind == Kind::kConstruct || (node.kind == Kind::kDeclare && node.children.empty())) {
    if (type.kind == TypeKind::kClass && !type.is_library && !type.is_reference) {
      add_lifetime(resolver_.record(type.name, unit), callees, 0);
    }
  } else if (node.has(ir::kLibrary)) {
    return;
  } else if (node.kind == Kind::kCall || node.kind == Kind::kFunction) {
    llvm::append_range(callees, resolver_.overloads(node.name, node.signature, unit));
  } else if (node.kind == Kind::kMethodCall && !node.owner.empty()) {
    for (const ClassRef record : resolver_.family(node.owner, unit)) {
      llvm::append_range(callees, resolver_.overloads(record->name + "::" + node.name,
                                                      node.signature, *record.unit));
    }
  }
}

const std::vector<FunctionRef>& HostCode::callees_of(FunctionRef function) {
  Body& body = body_of(function);
  if (body.callees) return *body.callees;
  std::vector<FunctionRef> callees;
  walk_function(*function.entity, [&](const ir::Node& node) {
    const size_t known = callees.size();
    add_callees(*function.unit, node, callees);
    if (is_unread(node) && callees.size() == known && body.unread_call.node == nullptr) {
      body.unread_call = {function.unit, function.entity, &node, &node};
    }
  });
  return body.callees.emplace(std::move(callees));
}

void HostCode::for_each_reached(FunctionRef function, llvm::function_ref<bool(FunctionRef)> visit) {
  std::vector<FunctionRef> reached = {function};
  llvm::DenseSet<const ir::Function*> seen = {function.entity};
  for (size_t next = 0; next < reached.size() && visit(reached[next]); ++next) {
    for (const FunctionRef callee : callees_of(reached[next])) {
      if (seen.insert(callee.entity).second) reached.push_back(callee);
    }
  }
}

bool HostCode::leads_to_host_code_alone(FunctionRef function) {
  std::vector<std::pair<FunctionRef, size_t>> reached = {{function, 0}};  // With its caller.
  llvm::DenseSet<const ir::Function*> seen = {function.entity};
  for (size_t next = 0; next < reached.size(); ++next) {
    const Body& body = body_of(reached[next].first);
    if (body.is_relevant) {
      for (size_t at = next; at != 0; at = reached[at].second) {
        body_of(reached[reached[at].second].first).is_relevant = true;
      }
      return false;
    }
    if (body.is_host) continue;
    for (const FunctionRef callee : callees_of(reached[next].first)) {
      if (seen.insert(callee.entity).second) reached.emplace_back(callee, next);
    }
  }
  for (const FunctionRef host : llvm::make_first_range(reached)) body_of(host).is_host = true;
  return true;
}

bool HostCode::is_skippable(FunctionRef function) {
  Body& body = body_of(function);
  if (!body.is_skippable) {
    size_t size = 0;
    if (leads_to_host_code_alone(function)) {
      for_each_reached(function, [&](FunctionRef reached) {
        size += body_of(reached).size;
        return size <= kLargestHelper;
      });
    }
    body.is_skippable = size > kLargestHelper;
  }
  return *body.is_skippable;
}

void HostCode::add_effects(FunctionRef function, HostEffects& effects) {
  for_each_reached(function, [&](FunctionRef reached) {
    EffectSearch search({reached.unit, reached.entity}, effects);
    walk_function(*reached.entity, [&](const ir::Node& node) { search.visit(node); });
    callees_of(reached);
    if (effects.calls_unread.node == nullptr) effects.calls_unread = body_of(reached).unread_call;
    return true;
  });
}

HostEffects HostCode::effects_of(FunctionRef function) {
  HostEffects effects;
  add_effects(function, effects);
  return effects;
}

HostEffects HostCode::effects_of(llvm::ArrayRef<ClassRef> classes, std::string_view methods,
                                 llvm::ArrayRef<Site> callables) {
  HostEffects effects;
  std::vector<FunctionRef> functions;
  for (const ClassRef record : classes) {
    const size_t known = functions.size();
    std::vector<ClassRef> lineage = {record};
    for (size_t next = 0; next < lineage.size(); ++next) {
      llvm::append_range(lineage, resolver_.bases(lineage[next]));
      for (const llvm::StringRef method : llvm::split(methods, ' ')) {
        llvm::append_range(functions, resolver_.overloads(lineage[next]->name + "::" + method.str(),
                                                          {}, *lineage[next].unit));
      }
    }
    static const ir::Node nowhere;
    if (functions.size() == known) effects.calls_unread = {record.unit, nullptr, nullptr, &nowhere};
  }
  for (const Site& callable : callables) {
    EffectSearch search(callable, effects);
    ir::walk(*callable.node, [&](const ir::Node& node) {
      search.visit(node);
      const size_t known = functions.size();
      add_callees(*callable.unit, node, functions);
      if (is_unread(node) && functions.size() == known) {
        effects.calls_unread = {callable.unit, callable.function, &node, &node};
      }
    });
  }
  for (const FunctionRef function : functions) add_effects(function, effects);
  return effects;
}

const std::vector<Site>& HostCode::written_globals(FunctionRef function) {
  Body& body = body_of(function);
  if (body.written_globals) return *body.written_globals;
  std::vector<Site> written;
  llvm::StringSet<> names;
  for_each_reached(function, [&](FunctionRef reached) {
    walk_function(*reached.entity, [&](const ir::Node& node) {
      for (const ir::Node& operand : written_by(node)) {
        const ir::Node& root = root_of(operand);
        if (root.kind == Kind::kGlobal && !root.has(ir::kLibrary) &&
            !reached.unit->types[root.type].is_const && names.insert(root.name).second) {
          written.push_back({reached.unit, reached.entity, &node, &root});
        }
      }
    });
    return true;
  });
  return body.written_globals.emplace(std::move(written));
}

}  // namespace trainlint::analysis
