#pragma once

#include <string>
#include <utility>
#include <vector>

#include "analyzer/ir/node.h"

// Shapes that lowering from the AST and recovery from tokens must build alike.
namespace trainlint::frontend {

template <typename... Children>
ir::Node make_node(ir::Kind kind, std::string name = {}, Children&&... children) {
  ir::Node node{.kind = kind, .name = std::move(name)};
  node.children.reserve(sizeof...(children));
  (node.children.push_back(std::forward<Children>(children)), ...);
  return node;
}

ir::Node make_number(double value);

ir::Node make_block(std::vector<ir::Node> statements, uint16_t flags = 0);

/// `body` is a block in which each label is a kCase node with an empty body.
ir::Node make_switch(ir::Node value, ir::Node body);

ir::Node make_case_label(ir::Node label);

/// `do ... while (0)` is no loop, but `break` leaves it as it leaves a switch.
ir::Node make_do_while(ir::Node body, ir::Node condition);

/// Picks kAssign or kBinary by the operator.
ir::Node make_binary(std::string op, ir::Node left, ir::Node right);

}  // namespace trainlint::frontend
