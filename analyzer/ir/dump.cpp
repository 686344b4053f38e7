#include "analyzer/ir/dump.h"

#include <fmt/format.h>

#include <array>

#include "analyzer/ir/queries.h"

namespace trainlint::ir {
namespace {

constexpr std::array kKindNames = {
    "empty", "lost",   "number",    "text",   "null",   "local",    "global", "this", "fn",
    "field", "index",  "unary",     "binary", "assign", "choose",   "cast",   "list", "member",
    "call",  "method", "construct", "lambda", "block",  "declare",  "unpack", "if",   "switch",
    "case",  "loop",   "for-each",  "return", "break",  "continue", "throw",  "try"};
static_assert(kKindNames.size() == static_cast<size_t>(Kind::kTry) + 1);

constexpr std::array kTypeNames = {"?",     "void",     "bool",   "int",   "float",
                                   "text",  "tensor",   "device", "dtype", "options",
                                   "class", "sequence", "map",    "tuple", "function"};
static_assert(kTypeNames.size() == static_cast<size_t>(TypeKind::kFunction) + 1);

std::string describe(const Type& type) {
  std::string text = type.name.empty() ? kTypeNames.at(static_cast<size_t>(type.kind)) : type.name;
  if (type.wrapper != Wrapper::kNone) text += '*';
  if (type.is_reference) text += '&';
  return text;
}

void print(const Node& node, const Unit& unit, size_t depth, std::string& out) {
  const bool has_own_line = is_statement(node.kind) || node.has(kDiscarded);
  out += has_own_line ? "\n" + std::string(2 * depth, ' ') : " ";
  out += fmt::format("({}", kKindNames.at(static_cast<size_t>(node.kind)));
  if (has_own_line && node.has(kRecovered)) out += " recovered";
  if (!node.name.empty()) out += " " + node.name;
  if (node.kind == Kind::kNumber) out += fmt::format(" {}", node.number);
  if (node.kind == Kind::kDeclare || node.kind == Kind::kConstruct) {
    out += ":" + describe(unit.types[node.type]);
  }
  for (const Node& child : node.children) print(child, unit, depth + 1, out);
  out += ')';
}

}  // namespace

std::string dump(const Unit& unit) {
  std::string out;
  for (const Node& global : unit.globals) print(global, unit, 0, out);
  for (const Class& record : unit.classes) {
    out += "\nclass " + record.name;
    for (const TypeId base : record.bases) out += " : " + describe(unit.types[base]);
    for (const Node& field : record.fields) print(field, unit, 1, out);
  }
  for (const Function& function : unit.functions) {
    out += fmt::format("\nfunction {} {}", function.name, function.signature);
    for (const Node& parameter : function.parameters) print(parameter, unit, 1, out);
    for (const Node& initializer : function.initializers) print(initializer, unit, 1, out);
    print(function.body, unit, 1, out);
  }
  for (const Location& at : unit.lost) {
    out += fmt::format("\nlost {}:{}", unit.files[at.file], at.line);
  }
  return out + '\n';
}

}  // namespace trainlint::ir
