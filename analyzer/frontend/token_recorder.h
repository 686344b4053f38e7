#pragma once

#include <clang/Lex/Token.h>
#include <llvm/ADT/DenseMap.h>

#include <optional>
#include <vector>

#include "analyzer/frontend/recovery/tokens.h"

namespace clang {
class Preprocessor;
}  // namespace clang

namespace trainlint::frontend {

class UnitBuilder;

/// Keeps the project's tokens, from which code that Clang dropped is read again.
class TokenRecorder {
 public:
  void watch(clang::Preprocessor& preprocessor, UnitBuilder& builder);
  /// Spells the tokens out. Only a unit with errors needs them.
  void finish(const clang::Preprocessor& preprocessor);

  [[nodiscard]] const Tokens& tokens() const { return tokens_; }
  [[nodiscard]] std::optional<size_t> index_of(clang::SourceLocation location) const;
  [[nodiscard]] clang::SourceLocation location_of(size_t index) const;

 private:
  std::vector<clang::Token> recorded_;
  Tokens tokens_;
  llvm::DenseMap<clang::SourceLocation, size_t> indices_;
};

}  // namespace trainlint::frontend
