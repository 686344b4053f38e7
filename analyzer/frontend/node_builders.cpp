#include "analyzer/frontend/node_builders.h"

namespace trainlint::frontend {

using ir::Kind;
using ir::Node;

Node make_number(double value) { return {.kind = Kind::kNumber, .number = value}; }

Node make_block(std::vector<Node> statements, uint16_t flags) {
  return {.kind = Kind::kBlock, .flags = flags, .children = std::move(statements)};
}

Node make_case_label(Node label) {
  return make_node(Kind::kCase, {}, make_node(Kind::kBlock, {}, std::move(label)), make_block({}));
}

namespace {

void add_to_switch(Node& result, Node statement) {
  if (statement.kind == Kind::kBlock && statement.has(ir::kUnscoped)) {
    for (Node& part : statement.children) add_to_switch(result, std::move(part));
    return;
  }
  Node* open = result.children.size() > 1 ? &result.children.back() : nullptr;
  if (statement.kind != Kind::kCase) {
    if (open != nullptr) open->children[1].children.push_back(std::move(statement));
  } else if (open != nullptr && open->children[1].children.empty()) {
    open->children[0].children.push_back(std::move(statement.children[0].children[0]));
  } else {
    result.children.push_back(std::move(statement));
  }
}

}  // namespace

Node make_switch(Node value, Node body) {
  Node result = make_node(Kind::kSwitch, {}, std::move(value));
  body.flags |= ir::kUnscoped;
  add_to_switch(result, std::move(body));
  return result;
}

Node make_do_while(Node body, Node condition) {
  if (condition.kind == Kind::kNumber && condition.number == 0) {
    return make_switch(make_number(0),
                       make_node(Kind::kBlock, {}, make_case_label({}), std::move(body)));
  }
  return make_node(Kind::kLoop, {}, Node{}, std::move(condition), std::move(body));
}

Node make_binary(std::string op, Node left, Node right) {
  const bool compares = op == "==" || op == "!=" || op == "<=" || op == ">=";
  const Kind kind = op.ends_with('=') && !compares ? Kind::kAssign : Kind::kBinary;
  return make_node(kind, std::move(op), std::move(left), std::move(right));
}

}  // namespace trainlint::frontend
