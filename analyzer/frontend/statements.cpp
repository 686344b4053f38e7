#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include "analyzer/frontend/body_lowering.h"
#include "analyzer/frontend/node_builders.h"

namespace trainlint::frontend {

using ir::Kind;
using ir::Node;
using llvm::dyn_cast;
using llvm::isa;

Node BodyLowering::statement(const clang::Stmt* source) {
  if (source == nullptr) return {};
  if (const auto* value = dyn_cast<clang::Expr>(source)) {
    Node result = expression(value);
    result.flags |= ir::kDiscarded;
    return result;
  }
  const bool is_scope = !isa<clang::DeclStmt, clang::SwitchCase, clang::LabelStmt>(source);
  if (is_scope) open_scope();
  Node result = ++depth_ < kMaxDepth ? unplaced_statement(*source) : make_node(Kind::kLost);
  if (depth_-- >= kMaxDepth) {
    builder_.unit().lost.push_back(builder_.location(source->getBeginLoc()));
  }
  if (is_scope) close_scope();
  if (result.at.line == 0) builder_.place(result, source->getBeginLoc(), source->getSourceRange());
  return result;
}

Node BodyLowering::unplaced_statement(const clang::Stmt& source) {
  if (const auto* declared = dyn_cast<clang::DeclStmt>(&source)) return declarations(*declared);
  if (const auto* choice = dyn_cast<clang::IfStmt>(&source)) return branch(*choice);
  if (isa<clang::ForStmt, clang::WhileStmt, clang::CXXForRangeStmt>(source)) return loop(source);
  if (isa<clang::BreakStmt>(source)) return make_node(Kind::kBreak);
  if (isa<clang::ContinueStmt>(source)) return make_node(Kind::kContinue);
  if (const auto* repeated = dyn_cast<clang::DoStmt>(&source)) {
    Node body = statement(repeated->getBody());
    return make_do_while(std::move(body), expression(repeated->getCond()));
  }
  if (const auto* exit = dyn_cast<clang::ReturnStmt>(&source)) {
    if (exit->getRetValue() == nullptr) return make_node(Kind::kReturn);
    return make_node(Kind::kReturn, {}, expression(exit->getRetValue()));
  }
  if (const auto* choice = dyn_cast<clang::SwitchStmt>(&source)) {
    Node result = make_block({statement(choice->getInit())});
    result.children.push_back(statement(choice->getConditionVariableDeclStmt()));
    Node value = expression(choice->getCond());
    result.children.push_back(make_switch(std::move(value), statement(choice->getBody())));
    builder_.place(result.children.back(), source.getBeginLoc(), source.getSourceRange());
    return result;
  }
  if (const auto* label = dyn_cast<clang::SwitchCase>(&source)) {
    const auto* valued = dyn_cast<clang::CaseStmt>(label);
    Node result = make_block({}, ir::kUnscoped);
    result.children.push_back(make_case_label(expression(valued ? valued->getLHS() : nullptr)));
    result.children.push_back(statement(label->getSubStmt()));
    return result;
  }
  if (const auto* handler = dyn_cast<clang::CXXCatchStmt>(&source)) {
    return statement(handler->getHandlerBlock());
  }
  // Blocks, try statements, labels and attributes are just their children.
  Node result = make_node(isa<clang::CXXTryStmt>(source) ? Kind::kTry : Kind::kBlock);
  for (const clang::Stmt* child : source.children()) result.children.push_back(statement(child));
  return result;
}

Node BodyLowering::branch(const clang::IfStmt& source) {
  std::vector<Node> prologue;
  if (source.getInit() != nullptr) prologue.push_back(statement(source.getInit()));
  if (source.hasVarStorage()) prologue.push_back(statement(source.getConditionVariableDeclStmt()));
  Node result;
  if (const std::optional<const clang::Stmt*> taken = source.getNondiscardedCase(ast_)) {
    result = make_block({statement(*taken)});
  } else {
    result = make_node(Kind::kIf, {}, expression(source.getCond()));
    result.children.push_back(statement(source.getThen()));
    result.children.push_back(statement(source.getElse()));
  }
  builder_.place(result, source.getBeginLoc(), source.getSourceRange());
  if (prologue.empty()) return result;
  prologue.push_back(std::move(result));
  return make_block(std::move(prologue));
}

Node BodyLowering::loop(const clang::Stmt& source) {
  std::vector<Node> prologue;
  Node result = make_node(Kind::kLoop);
  const auto add_parts = [&](const auto& repeated, const clang::Expr* increment) {
    prologue.push_back(statement(repeated.getConditionVariableDeclStmt()));
    result.children.push_back(expression(repeated.getCond()));
    result.children.push_back(expression(increment));
    result.children.push_back(statement(repeated.getBody()));
  };
  if (const auto* counted = dyn_cast<clang::ForStmt>(&source)) {
    prologue.push_back(statement(counted->getInit()));
    add_parts(*counted, counted->getInc());
  } else if (const auto* guarded = dyn_cast<clang::WhileStmt>(&source)) {
    add_parts(*guarded, nullptr);
  } else {
    const auto& ranged = llvm::cast<clang::CXXForRangeStmt>(source);
    prologue.push_back(statement(ranged.getInit()));
    result = range_loop(ranged);
  }
  builder_.place(result, source.getBeginLoc(), source.getSourceRange());
  std::erase_if(prologue, [](const Node& part) { return part.kind == Kind::kEmpty; });
  if (prologue.empty()) return result;
  prologue.push_back(std::move(result));
  return make_block(std::move(prologue));
}

Node BodyLowering::range_loop(const clang::CXXForRangeStmt& source) {
  Node range = expression(source.getRangeInit());
  Node variable = local_variable(*source.getLoopVariable(), nullptr);
  Node body = statement(source.getBody());
  return make_node(Kind::kForEach, {}, std::move(variable), std::move(range), std::move(body));
}

Node BodyLowering::declarations(const clang::DeclStmt& source) {
  std::vector<Node> variables;
  for (const clang::Decl* declaration : source.decls()) {
    if (const auto* variable = dyn_cast<clang::VarDecl>(declaration)) {
      variables.push_back(local_variable(*variable, variable->getInit()));
    }
  }
  if (variables.size() == 1) return std::move(variables.front());
  return make_block(std::move(variables), ir::kUnscoped);
}

Node BodyLowering::local_variable(const clang::VarDecl& variable, const clang::Expr* initializer) {
  Node result = make_node(Kind::kDeclare, variable.getNameAsString());
  result.type = builder_.declared_type(variable, names_.substitute(variable.getType()));
  const auto* unpacked = dyn_cast<clang::DecompositionDecl>(&variable);
  // Before the initializer, in which a lambda may call itself by this name.
  if (unpacked == nullptr)
    result.number = declare(variable.getLocation(), result.name, result.type);
  if (initializer != nullptr) result.children.push_back(initial_value(*initializer, result.type));
  builder_.place(result, variable.getLocation(), variable.getSourceRange());
  if (unpacked != nullptr) {
    result.kind = Kind::kUnpack;
    result.children.resize(1);
    for (const clang::BindingDecl* binding : unpacked->bindings()) {
      Node part = make_node(Kind::kDeclare, binding->getNameAsString());
      part.type = type(binding->getType());
      part.number = declare(binding->getLocation(), part.name, part.type);
      result.children.push_back(std::move(part));
    }
    return result;
  }
  if (variable.isStaticLocal()) result.flags |= ir::kStatic;
  return result;
}

// In a template, `T x(a, b)` and `T x{a, b}` keep their bare lists until T is known.
Node BodyLowering::initial_value(const clang::Expr& initializer, ir::TypeId type) {
  Node value = expression(&initializer);
  if (value.kind != Kind::kList) return value;
  if (!isa<clang::ParenListExpr>(initializer)) value.flags |= ir::kBraced;
  value.kind = Kind::kConstruct;
  value.type = type;
  return value;
}

}  // namespace trainlint::frontend
