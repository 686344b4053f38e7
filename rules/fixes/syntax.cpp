#include "rules/fixes/syntax.h"

namespace trainlint::rules::fixes {
namespace {

using ir::Kind;

bool find_path(const ir::Node& from, const ir::Node* to, std::vector<const ir::Node*>& path) {
  path.push_back(&from);
  if (&from == to) return true;
  for (const ir::Node& child : from.children) {
    if (find_path(child, to, path)) return true;
  }
  path.pop_back();
  return false;
}

}  // namespace

const ir::Node& as_written(const ir::Node& node) {
  const ir::Node* inner = &node;
  while ((inner->kind == Kind::kConstruct || inner->kind == Kind::kCast) &&
         inner->children.size() == 1 && inner->children[0].range == inner->range) {
    inner = inner->children.data();
  }
  return *inner;
}

const ir::Node& number_as_written(const Site& site) {
  const ir::Node& node = as_written(*site.node);
  const bool converts = node.kind == Kind::kConstruct && node.children.size() == 1 &&
                        site.unit->types[node.type].name == "c10::Scalar";
  return converts ? as_written(node.children[0]) : node;
}

llvm::ArrayRef<ir::Node> arguments_of(const ir::Node& call) {
  return llvm::ArrayRef(call.children).drop_front(call.kind == Kind::kMethodCall ? 1 : 0);
}

std::vector<const ir::Node*> path_to(const Site& site) {
  std::vector<const ir::Node*> path;
  if (site.function != nullptr) find_path(site.function->body, site.node, path);
  return path;
}

bool lies_in(const Site& inner, const Site& outer) {
  return inner.node != nullptr && inner.node->range.begin >= outer.node->range.begin &&
         inner.node->range.end <= outer.node->range.end && file_of(inner) == file_of(outer);
}

bool runs_between(const analysis::Run& run, const analysis::Operation& operation,
                  const std::string& file, uint32_t begin, uint32_t end) {
  const auto is_between = [&](const Site& site) {
    return site.node != nullptr && site.node->range.begin >= begin && site.node->range.end <= end &&
           file_of(site) == file;
  };
  for (analysis::ScopeId id = operation.scope; id != 0; id = run.scopes[id].parent) {
    const analysis::Scope& scope = run.scopes[id];
    if (scope.is_call() && is_between(scope.site)) return true;
  }
  return is_between(operation.site);
}

bool is_name(const ir::Node& node) {
  const ir::Node& written = as_written(node);
  const bool reaches_into = written.kind == Kind::kField ||
                            (written.kind == Kind::kUnary && written.name == "*") ||
                            (written.kind == Kind::kMethodCall && written.name == "device" &&
                             written.children.size() == 1);
  if (reaches_into) return is_name(written.children[0]);
  return written.kind == Kind::kLocal || written.kind == Kind::kGlobal ||
         written.kind == Kind::kThis;
}

}  // namespace trainlint::rules::fixes
