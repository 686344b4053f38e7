#pragma once

#include <clang/AST/TypeBase.h>

#include <vector>

#include "analyzer/frontend/recovery/parser.h"

namespace clang {
class Decl;
class DeclContext;
class NamedDecl;
class Sema;
}  // namespace clang

namespace trainlint::frontend {

class UnitBuilder;

/// Resolves names and template parameters as seen from one function, class or namespace.
class NameLookup {
 public:
  /// If `context` is a template's instance, its arguments stand in for the template's parameters.
  NameLookup(clang::Sema& sema, UnitBuilder& builder, const clang::DeclContext& context)
      : sema_(sema), builder_(builder), context_(context) {}

  /// Makes a local alias, class or using-directive visible.
  void add_local(const clang::Decl& declaration);
  Meaning look_up(const std::vector<NamePart>& name);
  /// `type` with the context's template arguments filled in, where that is safe.
  clang::QualType substitute(clang::QualType type);

 private:
  const clang::NamedDecl* find_in(const clang::DeclContext& scope, const std::string& name);
  const clang::NamedDecl* find_unqualified(const std::string& name);
  const clang::DeclContext* scope_of(const clang::NamedDecl& declaration);
  clang::QualType type_of(const clang::NamedDecl& declaration);
  /// The class that Clang made of a template with these leading arguments, or 0.
  ir::TypeId instance_of(const clang::NamedDecl& declaration, llvm::ArrayRef<ir::TypeId> arguments);
  Meaning meaning_of(const clang::NamedDecl& declaration, const std::vector<NamePart>& name);

  clang::Sema& sema_;
  UnitBuilder& builder_;
  const clang::DeclContext& context_;
  std::vector<const clang::NamedDecl*> locals_;
};

}  // namespace trainlint::frontend
