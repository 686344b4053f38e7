#pragma once

#include <clang/AST/TypeBase.h>
#include <clang/Basic/SourceLocation.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringMap.h>

#include "analyzer/frontend/lowering.h"
#include "analyzer/ir/unit.h"

namespace clang {
class CXXRecordDecl;
class FunctionDecl;
class NamedDecl;
class SourceManager;
class TagDecl;
}  // namespace clang

namespace trainlint::frontend {

/// Translates Clang's places, names and types into the tables of one unit.
class UnitBuilder {
 public:
  UnitBuilder(const clang::SourceManager& sources, const clang::LangOptions& language,
              ProjectFilter is_project_file, ir::Unit& unit);

  ir::Unit& unit() { return unit_; }

  bool is_project(clang::SourceLocation location);
  bool is_project(const clang::NamedDecl& declaration);

  ir::Location location(clang::SourceLocation location);
  /// Sets the node's location, its range and whether a macro spelled it.
  void place(ir::Node& node, clang::SourceLocation at, clang::SourceRange range);

  /// Qualified, without inline and anonymous namespaces, and the same in every unit.
  std::string name(const clang::NamedDecl& declaration);
  std::string signature(const clang::FunctionDecl& function);
  /// The node that stands for a use of a function, enumerator or non-local variable.
  ir::Node reference_to(const clang::NamedDecl& declaration);

  ir::TypeId type(clang::QualType type);
  /// The type of a variable or field; Clang gives `int` to one whose type it could not read.
  ir::TypeId declared_type(const clang::ValueDecl& declaration, clang::QualType type);
  ir::TypeId intern(const ir::Type& type);

  /// The project's classes that types have named so far, template instances among them.
  [[nodiscard]] const llvm::SetVector<const clang::CXXRecordDecl*>& named_classes() const {
    return named_classes_;
  }

 private:
  uint32_t file_index(clang::FileID file);
  [[nodiscard]] std::string path_of(clang::FileID file) const;
  ir::Type describe(clang::QualType type);
  ir::Type describe_tag(const clang::TagDecl& tag);

  const clang::SourceManager& sources_;
  const clang::LangOptions& language_;
  ProjectFilter is_project_file_;
  ir::Unit& unit_;
  llvm::DenseMap<clang::FileID, bool> project_files_;
  llvm::DenseMap<clang::FileID, uint32_t> file_indices_;
  llvm::DenseMap<const clang::NamedDecl*, std::string> names_;
  llvm::DenseMap<void*, ir::TypeId> types_;
  llvm::StringMap<ir::TypeId> interned_;
  llvm::SetVector<const clang::CXXRecordDecl*> named_classes_;
};

}  // namespace trainlint::frontend
