#pragma once

#include <llvm/ADT/DenseMap.h>

#include <cstddef>

namespace clang {
class Stmt;
}  // namespace clang

namespace trainlint::frontend {

class TokenRecorder;

/// Tells which statements Clang read whole. It often drops code without leaving a mark in the
/// AST, so the AST is compared with the tokens.
class IntactStatements {
 public:
  explicit IntactStatements(const TokenRecorder& recorder) : recorder_(recorder) {}

  /// Notes every statement under `body`.
  void add(const clang::Stmt& body);
  /// The statement that covers exactly the tokens [begin, end), if it has no error and no gap.
  const clang::Stmt* find(size_t begin, size_t end);

 private:
  bool is_intact(const clang::Stmt& statement);
  bool covers_its_tokens(const clang::Stmt& statement);
  [[nodiscard]] bool spans(const clang::Stmt* statement, size_t begin, size_t end) const;

  const TokenRecorder& recorder_;
  llvm::DenseMap<size_t, const clang::Stmt*> by_first_token_;
  llvm::DenseMap<const clang::Stmt*, bool> verdicts_;
};

}  // namespace trainlint::frontend
