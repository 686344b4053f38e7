#include "analyzer/frontend/body_lowering.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/ExprCXX.h>

#include "analyzer/frontend/node_builders.h"

namespace trainlint::frontend {

using ir::Kind;
using ir::Node;

BodyLowering::BodyLowering(const UnitContext& unit, const clang::DeclContext& context)
    : builder_(unit.builder),
      recorder_(unit.recorder),
      ast_(context.getParentASTContext()),
      names_(unit.sema, unit.builder, context),
      intact_(unit.recorder) {}

void BodyLowering::lower_function(const clang::FunctionDecl& definition, ir::Function& function) {
  for (const clang::ParmVarDecl* declared : definition.parameters()) {
    function.parameters.push_back(parameter(*declared));
  }
  if (const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&definition)) {
    function.initializers = member_initializers(*constructor);
  }
  const clang::Stmt* body = definition.getBody();
  const auto first_token = body != nullptr ? recorder_.index_of(body->getBeginLoc()) : std::nullopt;
  if (first_token && !definition.isDefaulted()) {
    intact_.add(*body);
    note_local_declarations(*body);
    function.body = RecoveryParser(recorder_.tokens(), *this).statement_at(*first_token);
  } else {
    function.body = statement(body);
  }
}

Node BodyLowering::parameter(const clang::VarDecl& declared) {
  const auto& source = llvm::cast<clang::ParmVarDecl>(declared);
  const clang::Expr* fallback = nullptr;
  if (source.hasUninstantiatedDefaultArg()) {
    fallback = source.getUninstantiatedDefaultArg();
  } else if (source.hasDefaultArg() && !source.hasUnparsedDefaultArg()) {
    fallback = source.getDefaultArg();
  }
  Node result = local_variable(source, fallback);
  parameter_slots_[&declared] = result.slot();
  return result;
}

std::vector<Node> BodyLowering::member_initializers(const clang::CXXConstructorDecl& constructor) {
  std::vector<Node> lowered;
  bool has_errors = false;
  for (const clang::CXXCtorInitializer* source : constructor.inits()) {
    if (!source->isWritten()) continue;
    has_errors = has_errors || source->getInit()->containsErrors();
    if (const clang::FieldDecl* field = source->getAnyMember()) {
      lowered.push_back(make_node(Kind::kDesignated, field->getNameAsString(),
                                  initial_value(*source->getInit(), type(field->getType()))));
    } else {
      lowered.push_back(
          initial_value(*source->getInit(), type(source->getTypeSourceInfo()->getType())));
    }
  }
  const std::optional<size_t> name_token = recorder_.index_of(constructor.getLocation());
  if (!name_token) return lowered;
  const Tokens& tokens = recorder_.tokens();
  size_t colon = tokens.after(*name_token + 1);
  if (tokens.is(colon, "noexcept")) ++colon;
  if (!tokens.is(colon, ":")) return lowered;
  std::vector<Node> recovered = RecoveryParser(tokens, *this).member_initializers_after(colon);
  return has_errors || recovered.size() > lowered.size() ? recovered : lowered;
}

Node BodyLowering::lower_variable(const clang::DeclaratorDecl& variable,
                                  const clang::Expr* initializer) {
  Node result = make_node(Kind::kDeclare, variable.getNameAsString());
  result.type = builder_.declared_type(variable, names_.substitute(variable.getType()));
  builder_.place(result, variable.getLocation(), variable.getSourceRange());
  const std::optional<size_t> name_token = recorder_.index_of(variable.getLocation());
  if (name_token && (initializer == nullptr || initializer->containsErrors())) {
    RecoveryParser parser(recorder_.tokens(), *this);
    if (std::optional<Node> value = parser.initializer_after(*name_token, result.type)) {
      result.children.push_back(std::move(*value));
    }
  } else if (initializer != nullptr) {
    result.children.push_back(initial_value(*initializer, result.type));
  }
  return result;
}

void BodyLowering::note_local_declarations(const clang::Stmt& statement) {
  if (const auto* declared = llvm::dyn_cast<clang::DeclStmt>(&statement)) {
    for (const clang::Decl* declaration : declared->decls()) names_.add_local(*declaration);
  }
  for (const clang::Stmt* child : statement.children()) {
    if (child != nullptr) note_local_declarations(*child);
  }
}

std::optional<Node> BodyLowering::intact_statement(size_t begin, size_t end) {
  const clang::Stmt* source = intact_.find(begin, end);
  return source != nullptr ? std::optional(statement(source)) : std::nullopt;
}

Meaning BodyLowering::look_up(const std::vector<NamePart>& name) {
  for (const Local& local : llvm::reverse(visible_)) {
    if (name.size() > 1 || local.name != name.front().text) continue;
    return {.value = Node{.kind = Kind::kLocal,
                          .type = local.type,
                          .number = static_cast<double>(local.slot),
                          .name = local.name}};
  }
  return names_.look_up(name);
}

uint32_t BodyLowering::declare(size_t name_token, ir::TypeId type) {
  return declare(recorder_.location_of(name_token), recorder_.tokens()[name_token].text, type);
}

// Variables are known by the place of their name, which the AST and the tokens agree on.
uint32_t BodyLowering::declare(clang::SourceLocation at, std::string name, ir::TypeId type) {
  slots_[at] = slot_count_;
  visible_.push_back({std::move(name), slot_count_, type});
  return slot_count_++;
}

void BodyLowering::close_scope() {
  visible_.resize(scope_starts_.back());
  scope_starts_.pop_back();
}

void BodyLowering::place(Node& node, size_t at, size_t first, size_t last) {
  builder_.place(node, recorder_.location_of(at),
                 {recorder_.location_of(first), recorder_.location_of(last)});
}

}  // namespace trainlint::frontend
