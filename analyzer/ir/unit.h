#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/ir/node.h"

namespace trainlint::ir {

enum class TypeKind : uint8_t {
  kUnknown,
  kVoid,
  kBool,
  kInteger,
  kFloating,
  kText,
  kTensor,
  kDevice,
  kDtype,
  kOptions,
  kClass,
  kSequence,  ///< arguments: [element]
  kMap,       ///< arguments: [mapped type]
  kTuple,     ///< arguments: the elements
  kFunction,
};

/// How a variable holds its value. The analysis looks through all of these.
enum class Wrapper : uint8_t { kNone, kPointer, kOwner, kOptional, kModuleHolder };

struct Type {
  TypeKind kind = TypeKind::kUnknown;
  Wrapper wrapper = Wrapper::kNone;
  bool is_reference = false;
  bool is_const = false;
  bool is_library = false;  ///< A class declared outside the project.
  bool is_view = false;     ///< A sequence that does not own its elements, as `std::span`.
  uint8_t bytes = 0;        ///< Of a built-in number.
  std::string name;  ///< A class's qualified name, with a project class's template arguments.
  std::vector<TypeId> arguments;
  bool operator==(const Type&) const = default;
};

enum class FunctionRole : uint8_t { kFree, kMethod, kConstructor, kDestructor };

struct Function {
  std::string name;       ///< Qualified, without the function's own template arguments.
  std::string signature;  ///< Tells overloads and instantiations apart.
  std::string owner;      ///< The class of a member.
  FunctionRole role = FunctionRole::kFree;
  bool is_file_local = false;
  bool is_pattern = false;  ///< A template as written, not one of its instantiations.
  bool is_test = false;     ///< Defined by a macro, as test frameworks do.
  Location at;
  TypeId result = 0;
  std::vector<Node> parameters;    ///< kDeclare nodes whose initializers are the default arguments.
  std::vector<Node> initializers;  ///< A constructor's: kDesignated for fields, else kConstruct.
  Node body;
  bool operator==(const Function&) const = default;
};

struct Class {
  std::string name;
  Location at;
  bool is_abstract = false;
  bool has_constructor = false;  ///< The user declared one, here or in another file.
  std::vector<TypeId> bases;
  std::vector<Node> fields;  ///< kDeclare nodes, in order.
  bool operator==(const Class&) const = default;
};

/// Everything that the analysis needs from one translation unit.
struct Unit {
  std::vector<std::string> files;  ///< Absolute paths; the first is the main file.
  std::vector<Type> types{Type{}};
  std::vector<Function> functions;
  std::vector<Class> classes;
  std::vector<Node> globals;   ///< kDeclare nodes with qualified names.
  std::vector<Location> lost;  ///< Tensor code that is in none of the functions.
  bool operator==(const Unit&) const = default;
};

}  // namespace trainlint::ir
