#include "analyzer/analysis/facts/optimizer_options.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using ir::Kind;
using ir::Node;

constexpr int kLongestChain = 32;

/// Follows an expression to the object that it is a part of. References are looked through.
class Tracer {
 public:
  explicit Tracer(const Site& site) : site_(site) {}

  [[nodiscard]] OptionsTarget trace(const Node& node, int depth = 0) const {
    if (depth > kLongestChain) return {};
    if (node.kind == Kind::kMethodCall && node.name == "defaults" &&
        node.children[0].kind != Kind::kThis) {
      return {.kind = OptionsTarget::Kind::kDefaults};
    }
    if (const Node* whole = whole_of(node)) return trace(*whole, depth + 1);
    if (node.kind != Kind::kLocal) return {};
    const auto [variable, source] = declaration_of(node);
    if (variable == nullptr) return {};
    const ir::Type& type = site_.unit->types[variable->type];
    if (type.is_reference || type.wrapper == ir::Wrapper::kPointer)
      return source != nullptr ? trace(*source, depth + 1) : OptionsTarget{};
    const bool is_of_optimizer = source != nullptr
                                     ? is_from_optimizer(*source, depth)
                                     : type.name == "torch::optim::OptimizerParamGroup";
    // An iterator or a `std::ref` is no copy.
    const auto refers = [](const Node& part) {
      return ir::is_call(part.kind) &&
             torch::is_one_of(torch::leaf_of(part.name), "begin end rbegin data find_if ref");
    };
    const bool is_value = type.name.starts_with("torch::optim::") || source == nullptr ||
                          !ir::contains(*source, refers);
    if (!is_of_optimizer || !is_value || type.wrapper != ir::Wrapper::kNone ||
        is_passed_on(*variable))
      return {};
    return {OptionsTarget::Kind::kCopy, {site_.unit, site_.function, variable, variable}};
  }

 private:
  /// The object of a part, a cast or a chained setter.
  static const Node* whole_of(const Node& node) {
    const bool is_part =
        node.kind == Kind::kCast || node.kind == Kind::kIndex || node.kind == Kind::kUnary ||
        (node.kind == Kind::kMethodCall && node.has(ir::kLibrary) && node.name != "param_groups");
    return is_part ? node.children.data() : nullptr;
  }

  /// The variable, and its initializer or the range that it iterates over.
  [[nodiscard]] std::pair<const Node*, const Node*> declaration_of(const Node& use) const {
    std::pair<const Node*, const Node*> found{};
    const auto declares = [&](const Node& node) {
      return node.kind == Kind::kDeclare && node.slot() == use.slot();
    };
    for (const Node& parameter : site_.function->parameters) {
      if (declares(parameter)) found.first = &parameter;
    }
    ir::walk(site_.function->body, [&](const Node& node) {
      if (found.first != nullptr) return;
      if (node.kind == Kind::kForEach && declares(node.children[0]))
        found = {node.children.data(), &node.children[1]};
      if (declares(node)) found = {&node, node.children.empty() ? nullptr : node.children.data()};
    });
    return found;
  }

  [[nodiscard]] bool is_from_optimizer(const Node& source, int depth) const {
    constexpr int kMostCopies = 4;
    return ir::contains(source, [&](const Node& node) {
      const Node* earlier =
          node.kind == Kind::kLocal && depth < kMostCopies ? declaration_of(node).second : nullptr;
      return (node.kind == Kind::kMethodCall &&
              torch::is_one_of(node.name, "param_groups defaults")) ||
             (earlier != nullptr && is_from_optimizer(*earlier, depth + 1));
    });
  }

  /// Whether the variable, or a reference into it, is used as a whole: assigned, returned or handed
  /// on.
  [[nodiscard]] bool is_passed_on(const Node& variable) const {
    const auto leads_to_it = [&](const Node& start) {
      const Node* node = &start;
      for (int length = 0; node != nullptr && length < kLongestChain; ++length) {
        if (node->kind == Kind::kLocal && node->slot() == variable.slot()) return true;
        const auto [declared, source] = node->kind == Kind::kLocal
                                            ? declaration_of(*node)
                                            : std::pair<const Node*, const Node*>{};
        node = declared != nullptr && site_.unit->types[declared->type].is_reference
                   ? source
                   : whole_of(*node);
      }
      return false;
    };
    return ir::contains(site_.function->body, [&](const Node& node) {
      const bool takes_values = ir::is_call(node.kind) || node.kind == Kind::kReturn ||
                                node.kind == Kind::kAssign || node.kind == Kind::kList;
      const llvm::ArrayRef<Node> taken =
          llvm::ArrayRef(node.children).drop_front(node.kind == Kind::kMethodCall ? 1 : 0);
      return takes_values && llvm::any_of(taken, [&](const Node& value) {
               return !ir::is_plain(site_.unit->types[value.type].kind) && leads_to_it(value);
             });
    });
  }

  const Site& site_;
};

}  // namespace

OptionsTarget target_of_setter(const Operation& setter) {
  const Site& site = setter.site;
  if (site.function == nullptr || site.node == nullptr || site.node->kind != Kind::kMethodCall)
    return {};
  OptionsTarget target = Tracer(site).trace(site.node->children[0]);
  // The defaults are what a group that is added later, or built from them, starts with.
  const auto uses_defaults = [](const Node& node) {
    return node.kind == Kind::kMethodCall &&
           torch::is_one_of(node.name, "add_param_group set_options");
  };
  const auto names_groups = [](const Node& node) {
    return node.kind == Kind::kMethodCall && node.name == "param_groups";
  };
  const bool is_beside_groups =
      target.kind == OptionsTarget::Kind::kDefaults &&
      (ir::contains(site.function->body, uses_defaults) ||
       ir::contains(site.function->body, [&](const Node& node) {
         return node.kind == Kind::kForEach && names_groups(node.children[1]);
       }));
  return is_beside_groups ? OptionsTarget{} : target;
}

}  // namespace trainlint::analysis
