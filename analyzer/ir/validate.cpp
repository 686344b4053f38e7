#include "analyzer/ir/validate.h"

#include <algorithm>

namespace trainlint::ir {
namespace {

size_t fewest_children(Kind kind) {
  switch (kind) {
    case Kind::kField:
    case Kind::kUnary:
    case Kind::kCast:
    case Kind::kDesignated:
    case Kind::kMethodCall:
    case Kind::kUnpack:
    case Kind::kSwitch:
    case Kind::kTry:
      return 1;
    case Kind::kIndex:
    case Kind::kBinary:
    case Kind::kAssign:
    case Kind::kCase:
      return 2;
    case Kind::kConditional:
    case Kind::kLambda:
    case Kind::kIf:
    case Kind::kLoop:
    case Kind::kForEach:
      return 3;
    default:
      return 0;
  }
}

bool is_sound(const Node& node, const Unit& unit) {
  const auto sound = [&](const Node& child) {
    const bool misplaced =
        node.kind == Kind::kSwitch && &child != node.children.data() && child.kind != Kind::kCase;
    return !misplaced && is_sound(child, unit);
  };
  return node.kind <= Kind::kTry && node.type < unit.types.size() &&
         node.at.file < unit.files.size() && node.children.size() >= fewest_children(node.kind) &&
         std::ranges::all_of(node.children, sound);
}

}  // namespace

bool is_well_formed(const Unit& unit) {
  using std::ranges::all_of;
  const auto node = [&](const Node& n) { return is_sound(n, unit); };
  const auto type = [&](TypeId id) { return id < unit.types.size(); };
  const auto place = [&](const Location& at) { return at.file < unit.files.size(); };
  const auto function = [&](const Function& f) {
    return place(f.at) && type(f.result) && all_of(f.parameters, node) &&
           all_of(f.initializers, node) && node(f.body);
  };
  const auto record = [&](const Class& c) {
    return place(c.at) && all_of(c.bases, type) && all_of(c.fields, node);
  };
  // Arguments come before their type, which rules out cycles.
  for (TypeId id = 0; id < unit.types.size(); ++id) {
    if (!all_of(unit.types[id].arguments, [id](TypeId part) { return part < id; })) return false;
  }
  return !unit.types.empty() && all_of(unit.functions, function) && all_of(unit.classes, record) &&
         all_of(unit.globals, node) && all_of(unit.lost, place);
}

}  // namespace trainlint::ir
