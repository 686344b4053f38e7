#include "analyzer/frontend/unit_builder.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "analyzer/frontend/library_types.h"
#include "analyzer/frontend/node_builders.h"

namespace trainlint::frontend {
namespace {

using ir::TypeKind;
using llvm::dyn_cast;
using llvm::isa;

std::string print_arguments(llvm::ArrayRef<clang::TemplateArgument> arguments,
                            const clang::LangOptions& language) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  clang::printTemplateArgumentList(stream, arguments, clang::PrintingPolicy(language));
  return text;
}

void collect_types(llvm::ArrayRef<clang::TemplateArgument> arguments, UnitBuilder& builder,
                   std::vector<ir::TypeId>& types) {
  for (const clang::TemplateArgument& argument : arguments) {
    if (argument.getKind() == clang::TemplateArgument::Type) {
      types.push_back(builder.type(argument.getAsType()));
    } else if (argument.getKind() == clang::TemplateArgument::Pack) {
      collect_types(argument.pack_elements(), builder, types);
    }
  }
}

/// As on 64-bit Linux.
uint8_t bytes_of(const clang::Type& type) {
  using Builtin = clang::BuiltinType;
  const auto* builtin = dyn_cast<Builtin>(&type);
  if (builtin == nullptr) return 0;
  if (type.isCharType() || type.isBooleanType()) return 1;
  switch (builtin->getKind()) {
    case Builtin::Short:
    case Builtin::UShort:
      return 2;
    case Builtin::Int:
    case Builtin::UInt:
    case Builtin::Float:
      return 4;
    case Builtin::Long:
    case Builtin::ULong:
    case Builtin::LongLong:
    case Builtin::ULongLong:
    case Builtin::Double:
      return 8;
    default:
      return 0;
  }
}

TypeKind builtin_kind(const clang::Type& type) {
  if (type.isVoidType()) return TypeKind::kVoid;
  if (type.isBooleanType()) return TypeKind::kBool;
  if (type.isIntegerType()) return TypeKind::kInteger;
  if (type.isFloatingType()) return TypeKind::kFloating;
  return type.isFunctionType() ? TypeKind::kFunction : TypeKind::kUnknown;
}

}  // namespace

UnitBuilder::UnitBuilder(const clang::SourceManager& sources, const clang::LangOptions& language,
                         ProjectFilter is_project_file, ir::Unit& unit)
    : sources_(sources),
      language_(language),
      is_project_file_(std::move(is_project_file)),
      unit_(unit) {}

std::string UnitBuilder::path_of(clang::FileID file) const {
  const auto entry = sources_.getFileEntryRefForID(file);
  if (!entry) return {};
  llvm::SmallString<256> path(entry->getName());
  sources_.getFileManager().makeAbsolutePath(path);
  // The real path, so that a header has one name however it was reached.
  llvm::SmallString<256> real;
  if (!llvm::sys::fs::real_path(path, real)) return std::string(real);
  llvm::sys::path::remove_dots(path, /*remove_dot_dot=*/true);
  return std::string(path);
}

bool UnitBuilder::is_project(clang::SourceLocation location) {
  if (location.isInvalid()) return false;
  const clang::FileID file = sources_.getFileID(sources_.getExpansionLoc(location));
  const auto [entry, is_new] = project_files_.try_emplace(file, false);
  if (is_new) {
    const std::string path = path_of(file);
    entry->second = file == sources_.getMainFileID() || (!path.empty() && is_project_file_(path));
  }
  return entry->second;
}

bool UnitBuilder::is_project(const clang::NamedDecl& declaration) {
  return is_project(declaration.getCanonicalDecl()->getLocation());
}

uint32_t UnitBuilder::file_index(clang::FileID file) {
  const auto [entry, is_new] = file_indices_.try_emplace(file, unit_.files.size());
  if (is_new) unit_.files.push_back(path_of(file));
  return entry->second;
}

ir::Location UnitBuilder::location(clang::SourceLocation location) {
  if (location.isInvalid()) return {};
  const clang::SourceLocation in_file = sources_.getFileLoc(location);
  const auto [file, offset] = sources_.getDecomposedLoc(in_file);
  return {file_index(file), sources_.getLineNumber(file, offset),
          sources_.getColumnNumber(file, offset),
          clang::Lexer::MeasureTokenLength(in_file, sources_, language_)};
}

void UnitBuilder::place(ir::Node& node, clang::SourceLocation at, clang::SourceRange range) {
  if (at.isInvalid()) at = range.getBegin();
  if (range.isInvalid()) range = at;
  if (at.isInvalid()) return;
  node.at = location(at);
  if (at.isMacroID() || range.getBegin().isMacroID() || range.getEnd().isMacroID()) {
    node.flags |= ir::kMacro;
  }
  const clang::CharSourceRange expanded = sources_.getExpansionRange(range);
  const auto [file, begin] = sources_.getDecomposedLoc(expanded.getBegin());
  const auto [last_file, last] = sources_.getDecomposedLoc(expanded.getEnd());
  if (file != last_file || last < begin) {
    node.range = {.first_line = node.at.line, .last_line = node.at.line};
    return;
  }
  node.range = {begin,
                last + clang::Lexer::MeasureTokenLength(expanded.getEnd(), sources_, language_),
                sources_.getLineNumber(file, begin), sources_.getLineNumber(file, last)};
}

std::string UnitBuilder::name(const clang::NamedDecl& declaration) {
  if (const auto known = names_.find(&declaration); known != names_.end()) return known->second;
  std::string text;
  for (const clang::DeclContext* parent = declaration.getDeclContext(); parent != nullptr;
       parent = parent->getParent()) {
    const auto* space = dyn_cast<clang::NamespaceDecl>(parent);
    const bool named_space =
        space != nullptr && !space->isInline() && !space->isAnonymousNamespace();
    if (named_space || isa<clang::TagDecl>(parent)) {
      text = name(*llvm::cast<clang::NamedDecl>(parent)) + "::";
      break;
    }
  }
  const auto* record = dyn_cast<clang::CXXRecordDecl>(&declaration);
  if (isa<clang::CXXConstructorDecl>(declaration)) {
    text += "(constructor)";
  } else if (isa<clang::CXXDestructorDecl>(declaration)) {
    text += "(destructor)";
  } else {
    text += declaration.getNameAsString();
  }
  if (record != nullptr && is_project(*record)) {
    if (const auto* instance = dyn_cast<clang::ClassTemplateSpecializationDecl>(record)) {
      text += print_arguments(instance->getTemplateArgs().asArray(), language_);
    } else if (record->getIdentifier() == nullptr || record->isLocalClass() != nullptr) {
      text += fmt::format("@{}", sources_.getExpansionLineNumber(record->getLocation()));
    }
  }
  return names_[&declaration] = text;
}

std::string UnitBuilder::signature(const clang::FunctionDecl& function) {
  std::string text;
  if (const auto* arguments = function.getTemplateSpecializationArgs()) {
    text = print_arguments(arguments->asArray(), language_);
  }
  std::vector<std::string> parameters;
  for (const clang::ParmVarDecl* parameter : function.parameters()) {
    parameters.push_back(parameter->getType().getCanonicalType().getUnqualifiedType().getAsString(
        clang::PrintingPolicy(language_)));
  }
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
  return fmt::format("{}({}){}", text, fmt::join(parameters, ", "),
                     method != nullptr && method->isConst() ? " const" : "");
}

ir::Node UnitBuilder::reference_to(const clang::NamedDecl& declaration) {
  const bool in_project = is_project(declaration);
  if (const auto* enumerator = dyn_cast<clang::EnumConstantDecl>(&declaration)) {
    if (in_project) return make_number(enumerator->getInitVal().roundToDouble(/*isSigned=*/true));
  }
  const clang::FunctionDecl* function = declaration.getAsFunction();
  ir::Node node =
      make_node(function != nullptr ? ir::Kind::kFunction : ir::Kind::kGlobal, name(declaration));
  if (!in_project) node.flags |= ir::kLibrary;
  if (function != nullptr && function->isNoReturn()) node.flags |= ir::kNoReturn;
  if (node.name == "std::nullopt" || node.name == "c10::nullopt") node.kind = ir::Kind::kNull;
  return node;
}

ir::TypeId UnitBuilder::intern(const ir::Type& type) {
  if (type == ir::Type{}) return 0;
  const std::string key = fmt::format(
      "{} {} {:d}{:d}{:d} {} {} {}", static_cast<int>(type.kind), static_cast<int>(type.wrapper),
      type.is_reference, type.is_const, type.is_view, type.bytes, type.arguments, type.name);
  const auto [entry, is_new] = interned_.try_emplace(key, unit_.types.size());
  if (is_new) unit_.types.push_back(type);
  return entry->second;
}

ir::TypeId UnitBuilder::type(clang::QualType type) {
  if (type.isNull()) return 0;
  type = type.getCanonicalType();
  // Unknown while it is being described, for a class that names itself in its base.
  const auto [entry, is_new] = types_.try_emplace(type.getAsOpaquePtr(), 0);
  if (!is_new) return entry->second;
  const ir::TypeId id = intern(describe(type));
  return types_[type.getAsOpaquePtr()] = id;
}

ir::TypeId UnitBuilder::declared_type(const clang::ValueDecl& declaration, clang::QualType type) {
  const ir::TypeId id = this->type(type);
  ir::Type described = unit_.types[id];
  if (!declaration.isInvalidDecl() || described.kind != TypeKind::kInteger) return id;
  described.kind = TypeKind::kUnknown;
  described.bytes = 0;
  return intern(described);
}

ir::Type UnitBuilder::describe(clang::QualType type) {
  const auto nested = [this](clang::QualType inner) {
    const ir::TypeId id = this->type(inner);
    return unit_.types[id];
  };
  if (type->isReferenceType()) {
    ir::Type target = nested(type->getPointeeType());
    target.is_reference = true;
    return target;
  }
  if (type->isPointerType()) {
    const clang::QualType target = type->getPointeeType();
    if (target->isCharType())
      return {.kind = TypeKind::kText, .is_const = target.isConstQualified()};
    return wrapped(nested(target), ir::Wrapper::kPointer);
  }
  ir::Type result{.kind = builtin_kind(*type), .bytes = bytes_of(*type)};
  if (const clang::ArrayType* array = type->getAsArrayTypeUnsafe()) {
    result = {.kind = TypeKind::kSequence, .arguments = {this->type(array->getElementType())}};
    if (array->getElementType()->isCharType()) result = {.kind = TypeKind::kText};
  } else if (const clang::TagDecl* tag = type->getAsTagDecl()) {
    result = describe_tag(*tag);
  } else if (const auto* dependent = type->getAs<clang::TemplateSpecializationType>()) {
    if (const clang::TemplateDecl* pattern = dependent->getTemplateName().getAsTemplateDecl()) {
      std::vector<ir::TypeId> arguments;
      collect_types(dependent->template_arguments(), *this, arguments);
      result = is_project(*pattern) ? ir::Type{.kind = TypeKind::kClass, .name = name(*pattern)}
                                    : library_type(name(*pattern), arguments, unit_.types);
    }
  }
  result.is_const = type.isConstQualified();
  return result;
}

ir::Type UnitBuilder::describe_tag(const clang::TagDecl& tag) {
  const auto* record = dyn_cast<clang::CXXRecordDecl>(&tag);
  if (record != nullptr && record->isLambda()) return {.kind = TypeKind::kFunction};
  if (record != nullptr && record->hasDefinition()) {
    // TORCH_MODULE derives an empty class from the holder.
    for (const clang::CXXBaseSpecifier& base : record->getDefinition()->bases()) {
      const clang::CXXRecordDecl* parent = base.getType()->getAsCXXRecordDecl();
      if (parent != nullptr && name(*parent) == "torch::nn::ModuleHolder") {
        return describe_tag(*parent);
      }
    }
  }
  if (is_project(tag)) {
    if (record == nullptr) return {.kind = TypeKind::kInteger};
    named_classes_.insert(record);
    return {.kind = TypeKind::kClass, .name = name(tag)};
  }
  std::vector<ir::TypeId> arguments;
  if (const auto* instance = dyn_cast<clang::ClassTemplateSpecializationDecl>(&tag)) {
    collect_types(instance->getTemplateArgs().asArray(), *this, arguments);
  }
  const ir::Type result = library_type(name(tag), arguments, unit_.types);
  const bool plain_enum = record == nullptr && result.kind == TypeKind::kClass;
  return plain_enum ? ir::Type{.kind = TypeKind::kInteger} : result;
}

}  // namespace trainlint::frontend
