#include "analyzer/frontend/intact.h"

#include <clang/AST/Expr.h>
#include <clang/AST/StmtCXX.h>

#include "analyzer/frontend/token_recorder.h"

namespace trainlint::frontend {

using llvm::dyn_cast;
using llvm::isa;

namespace {

// An instance of a fold has no trace of the parentheses, nor of a `...` at either end.

size_t start_of_fold(const Tokens& tokens, size_t first) {
  if (first >= 3 && tokens.is(first - 2, "...")) first -= 2;
  return first >= 1 && tokens.is(first - 1, "(") ? first - 1 : first;
}

size_t after_fold(const Tokens& tokens, size_t next) {
  if (tokens.is(next + 1, "...")) next += 2;
  return tokens.is(next, ")") ? next + 1 : next;
}

}  // namespace

void IntactStatements::add(const clang::Stmt& body) {
  const bool holds_statements = !isa<clang::Expr, clang::DeclStmt, clang::ReturnStmt>(body);
  if (isa<clang::CompoundStmt>(body)) {
    if (const auto index = recorder_.index_of(body.getBeginLoc())) {
      by_first_token_.try_emplace(*index, &body);
    }
  }
  const auto* range_loop = dyn_cast<clang::CXXForRangeStmt>(&body);
  for (const clang::Stmt* child : body.children()) {
    if (child == nullptr || (range_loop != nullptr && child != range_loop->getBody())) continue;
    const auto index = holds_statements ? recorder_.index_of(child->getBeginLoc()) : std::nullopt;
    if (index) {
      by_first_token_.try_emplace(*index, child);
      by_first_token_.try_emplace(start_of_fold(recorder_.tokens(), *index), child);
    }
    add(*child);
  }
}

const clang::Stmt* IntactStatements::find(size_t begin, size_t end) {
  const clang::Stmt* statement = by_first_token_.lookup(begin);
  return spans(statement, begin, end) && is_intact(*statement) ? statement : nullptr;
}

bool IntactStatements::spans(const clang::Stmt* statement, size_t begin, size_t end) const {
  if (statement == nullptr) return false;
  const Tokens& tokens = recorder_.tokens();
  const std::optional<size_t> first = recorder_.index_of(statement->getBeginLoc());
  if (!first || (*first != begin && start_of_fold(tokens, *first) != begin)) return false;
  // An instance of a template has no trace of the branch that `if constexpr` discards.
  const auto* branch = dyn_cast<clang::IfStmt>(statement);
  if (branch != nullptr && branch->isConstexpr()) return true;
  if (isa<clang::NullStmt>(statement)) return tokens.is(begin, ";");
  const std::optional<size_t> last = recorder_.index_of(statement->getEndLoc());
  const auto ends_at = [&](size_t next) {
    return next == end || (next + 1 == end && tokens.is(next, ";"));
  };
  return last && (ends_at(*last + 1) || ends_at(after_fold(tokens, *last + 1)));
}

bool IntactStatements::covers_its_tokens(const clang::Stmt& statement) {
  const Tokens& tokens = recorder_.tokens();
  const std::optional<size_t> first = recorder_.index_of(statement.getBeginLoc());
  if (!first) return true;
  if (const auto* block = dyn_cast<clang::CompoundStmt>(&statement)) {
    size_t next = *first + 1;
    for (const clang::Stmt* child : block->body()) {
      const size_t end = tokens.after_statement(next);
      while (tokens.is(next, "[") && isa<clang::DeclStmt>(child)) next = tokens.after(next);
      if (!spans(child, next, end)) return false;
      next = end;
    }
    return !tokens.is(*first, "{") || next + 1 == tokens.after(*first);
  }
  if (const auto* branch = dyn_cast<clang::IfStmt>(&statement); branch && !branch->isConstexpr()) {
    const size_t then = tokens.after(*first + 1);
    const size_t end = tokens.after_statement(then);
    if (!spans(branch->getThen(), then, end)) return false;
    return !tokens.is(end, "else") ||
           spans(branch->getElse(), end + 1, tokens.after_statement(end + 1));
  }
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(&statement)) {
    return llvm::all_of(declarations->decls(), [&](const clang::Decl* declaration) {
      const auto* variable = dyn_cast<clang::VarDecl>(declaration);
      if (variable == nullptr || variable->isImplicit()) return true;
      if (variable->isInvalidDecl()) return false;
      const std::optional<size_t> last = recorder_.index_of(variable->getEndLoc());
      const bool initializer_dropped =
          last && (tokens.is(*last + 1, "=") || tokens.opens_group(*last + 1));
      return !initializer_dropped;
    });
  }
  return true;
}

bool IntactStatements::is_intact(const clang::Stmt& statement) {
  const auto* expression = dyn_cast<clang::Expr>(&statement);
  if (expression != nullptr && expression->containsErrors()) return false;
  if (const auto known = verdicts_.find(&statement); known != verdicts_.end()) return known->second;
  const bool intact = (expression != nullptr || covers_its_tokens(statement)) &&
                      llvm::all_of(statement.children(), [this](const clang::Stmt* child) {
                        return child == nullptr || is_intact(*child);
                      });
  if (expression == nullptr) verdicts_[&statement] = intact;
  return intact;
}

}  // namespace trainlint::frontend
