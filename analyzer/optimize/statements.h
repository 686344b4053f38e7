#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

/// The statements of a C++ file, found from its tokens alone. Text that no fix has touched need not
/// be understood, so this accepts anything. Places are byte offsets, the end exclusive.
namespace trainlint::optimize {

struct Block;

/// Also a declaration, a definition, a label or a preprocessor directive.
struct Statement {
  size_t begin = 0;
  size_t end = 0;
  /// Bodies in braces. That of a lambda counts only if it starts on a new line.
  std::vector<Block> blocks;
};

/// What lies between two braces, or a whole file.
struct Block {
  size_t begin = 0;
  size_t end = 0;
  bool runs = false;  ///< It is in a function, and is no class.
  std::vector<Statement> statements;
};

Block parse_statements(std::string_view text);

/// Whether one of these statements may declare a name that lives on after them.
bool may_declare(std::string_view statements);

/// Cuts "auto a = f(), b = g();" into "auto a =", "f()", ", b =", "g()" and ";". Empty for any text
/// but one declaration of that form.
std::vector<std::string> cut_at_initializers(std::string_view declaration);

/// Whether the statements mean the same within braces of their own: they hold no label, and leave
/// no #if half open.
bool can_be_enclosed(std::string_view statements);

}  // namespace trainlint::optimize
