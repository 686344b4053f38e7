#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace trainlint::ir {

/// A place in a source file. Inside a macro it is the argument's spelling, else the expansion.
struct Location {
  uint32_t file = 0;  ///< Index into Unit::files.
  uint32_t line = 0;  ///< From 1; 0 when the code has no place in a file.
  uint32_t column = 0;
  uint32_t length = 0;  ///< Bytes in the token.
  bool operator==(const Location&) const = default;
};

/// The whole extent of an expression or statement, in the file of its Location.
struct Range {
  uint32_t begin = 0;  ///< Byte offsets, the end exclusive.
  uint32_t end = 0;
  uint32_t first_line = 0;
  uint32_t last_line = 0;
  bool operator==(const Range&) const = default;
};

/// Index into Unit::types. Index 0 is the unknown type.
using TypeId = uint32_t;

/// Each comment gives the meaning of a node's name, number and children.
enum class Kind : uint8_t {
  kEmpty,  ///< An absent child, or a value of no interest.
  kLost,   ///< Code that could not be read; children: the variables it names.

  kNumber,  ///< number
  kText,    ///< name: the string's contents
  kNull,    ///< nullptr, nullopt
  kLocal,   ///< name; number: the slot
  kGlobal,  ///< name, qualified: a variable or enumerator
  kThis,
  kFunction,     ///< name, qualified; signature
  kField,        ///< name; [object]
  kIndex,        ///< [object, index]
  kUnary,        ///< name: the operator; [operand]
  kBinary,       ///< name: the operator; [left, right]
  kAssign,       ///< name: "=", "+=" and so on; [target, value]
  kConditional,  ///< [condition, if true, if false]
  kCast,         ///< [operand]
  kList,         ///< A braced list of no known type; [elements...]
  kDesignated,   ///< name: the field; [value]
  kCall,         ///< name, qualified; signature; number: a leading template integer; [args...]
  kMethodCall,   ///< name; owner, if known; signature; [object, args...]
  kConstruct,    ///< signature, if known; [args...]
  kLambda,       ///< [block of parameters, block of init-captures, body]

  kBlock,    ///< [statements...]
  kDeclare,  ///< name; number: the slot; [initializer], if any
  kUnpack,   ///< A structured binding; [initializer, declarations...]
  kIf,       ///< [condition, then, else]
  kSwitch,   ///< [value, cases...]
  kCase,     ///< [block of labels, body]; the default's label is empty
  kLoop,     ///< [condition, increment, body]
  kForEach,  ///< [declaration, range, body]
  kReturn,   ///< [value], if any
  kBreak,
  kContinue,
  kThrow,  ///< [value], if any
  kTry,    ///< [body, handlers...]
};

/// Bits of Node::flags.
enum Flag : uint16_t {
  kLibrary = 1U << 0U,       ///< Declared outside the project.
  kUnresolved = 1U << 1U,    ///< Clang found no declaration, so the name is as it was spelled.
  kNoReturn = 1U << 2U,      ///< A call that never returns.
  kQualified = 1U << 3U,     ///< A method call that bypasses virtual dispatch.
  kCopy = 1U << 4U,          ///< A construction that copies its one argument.
  kBraced = 1U << 5U,        ///< A construction from a braced list.
  kStatic = 1U << 6U,        ///< A declaration with static storage.
  kMacro = 1U << 7U,         ///< Spelled in or through a macro, so unfit for edits.
  kRecovered = 1U << 8U,     ///< Read from tokens because Clang dropped it.
  kKernelLaunch = 1U << 9U,  ///< A call written with <<<...>>>.
  kUnscoped = 1U << 10U,     ///< A block whose declarations belong to the enclosing one.
  kDiscarded = 1U << 11U,    ///< An expression that is a whole statement.
};

/// An expression or statement. One shape for both keeps walking and storing them simple.
struct Node {
  Kind kind = Kind::kEmpty;
  uint16_t flags = 0;
  TypeId type = 0;
  Location at;  ///< The token that a finding would point to.
  Range range;
  double number = 0;
  std::string name;
  std::string owner;
  std::string signature;
  std::vector<Node> children;

  [[nodiscard]] bool has(Flag flag) const { return (flags & flag) != 0; }
  [[nodiscard]] uint32_t slot() const { return static_cast<uint32_t>(number); }
  bool operator==(const Node&) const = default;
};

/// Calls `visit` on `root` and everything under it, parents first.
template <typename Visitor>
void walk(const Node& root, const Visitor& visit) {
  visit(root);
  for (const Node& child : root.children) walk(child, visit);
}

}  // namespace trainlint::ir
