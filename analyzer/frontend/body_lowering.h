#pragma once

#include <llvm/ADT/DenseMap.h>

#include <string>
#include <vector>

#include "analyzer/frontend/intact.h"
#include "analyzer/frontend/name_lookup.h"
#include "analyzer/frontend/recovery/parser.h"
#include "analyzer/frontend/token_recorder.h"
#include "analyzer/frontend/unit_builder.h"

namespace clang {
class CallExpr;
class CXXConstructExpr;
class CXXConstructorDecl;
class CXXForRangeStmt;
class CXXOperatorCallExpr;
class DeclaratorDecl;
class DeclStmt;
class Expr;
class IfStmt;
class InitListExpr;
class LambdaExpr;
class VarDecl;
}  // namespace clang

namespace trainlint::frontend {

/// What lowering any code of one translation unit needs.
struct UnitContext {
  clang::Sema& sema;
  UnitBuilder& builder;
  const TokenRecorder& recorder;  ///< Has tokens only if the unit has errors.
};

/// Lowers the code of one function or initializer: from the AST where Clang read it whole, and
/// from tokens where it did not. Both ways share the local variables.
class BodyLowering final : private RecoveryHost {
 public:
  BodyLowering(const UnitContext& unit, const clang::DeclContext& context);

  /// Fills in the parameters, initializers and body. `definition` is the function itself, or the
  /// template that it is an instance of.
  void lower_function(const clang::FunctionDecl& definition, ir::Function& function);
  /// A field or a non-local variable, as a kDeclare node.
  ir::Node lower_variable(const clang::DeclaratorDecl& variable, const clang::Expr* initializer);

 private:
  // body_lowering.cpp
  std::optional<ir::Node> intact_statement(size_t begin, size_t end) override;
  Meaning look_up(const std::vector<NamePart>& name) override;
  uint32_t declare(size_t name_token, ir::TypeId type) override;
  void open_scope() override { scope_starts_.push_back(visible_.size()); }
  void close_scope() override;
  ir::TypeId intern(const ir::Type& type) override { return builder_.intern(type); }
  void place(ir::Node& node, size_t at, size_t first, size_t last) override;
  uint32_t declare(clang::SourceLocation at, std::string name, ir::TypeId type);
  ir::Node parameter(const clang::VarDecl& declared);
  std::vector<ir::Node> member_initializers(const clang::CXXConstructorDecl& constructor);
  void note_local_declarations(const clang::Stmt& statement);
  ir::TypeId type(clang::QualType type) { return builder_.type(names_.substitute(type)); }

  // statements.cpp
  ir::Node statement(const clang::Stmt* source);
  ir::Node unplaced_statement(const clang::Stmt& source);
  ir::Node loop(const clang::Stmt& source);
  ir::Node branch(const clang::IfStmt& source);
  ir::Node range_loop(const clang::CXXForRangeStmt& source);
  ir::Node declarations(const clang::DeclStmt& source);
  ir::Node local_variable(const clang::VarDecl& variable, const clang::Expr* initializer);
  ir::Node initial_value(const clang::Expr& initializer, ir::TypeId type);

  // expressions.cpp
  ir::Node expression(const clang::Expr* source);
  ir::Node unplaced_expression(const clang::Expr& source, clang::SourceLocation& at);
  std::optional<ir::Node> literal(const clang::Expr& source);
  std::optional<ir::Node> named(const clang::Expr& source);
  std::optional<ir::Node> member(const clang::Expr& source);
  ir::Node call(const clang::CallExpr& source, clang::SourceLocation& at);
  ir::Node operator_call(const clang::CXXOperatorCallExpr& source, clang::SourceLocation& at);
  ir::Node construction(const clang::CXXConstructExpr& source);
  ir::Node braced_list(const clang::InitListExpr& source);
  ir::Node lambda(const clang::LambdaExpr& source);
  void describe_callee(ir::Node& call, const clang::FunctionDecl& callee);
  template <typename Expressions>
  ir::Node with_arguments(ir::Node node, const Expressions& arguments);

  struct Local {
    std::string name;
    uint32_t slot = 0;
    ir::TypeId type = 0;
  };

  /// Deeper code is given up as lost, to bound the IR's nesting.
  static constexpr unsigned kMaxDepth = 500;

  UnitBuilder& builder_;
  const TokenRecorder& recorder_;
  const clang::ASTContext& ast_;
  NameLookup names_;
  IntactStatements intact_;
  llvm::DenseMap<clang::SourceLocation, uint32_t> slots_;
  /// Those of an expanded pack share one place.
  llvm::DenseMap<const clang::Decl*, uint32_t> parameter_slots_;
  std::vector<Local> visible_;
  std::vector<size_t> scope_starts_;
  uint32_t slot_count_ = 0;
  unsigned depth_ = 0;
};

}  // namespace trainlint::frontend
