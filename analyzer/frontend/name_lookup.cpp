#include "analyzer/frontend/name_lookup.h"

#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/Template.h>

#include "analyzer/frontend/library_types.h"
#include "analyzer/frontend/node_builders.h"
#include "analyzer/frontend/unit_builder.h"

namespace trainlint::frontend {
namespace {

using llvm::dyn_cast;
using llvm::isa;

// Anything that holds an expression may name a local variable, which has no instance to map to.
bool is_substitutable(clang::QualType type, const clang::MultiLevelTemplateArgumentList& values) {
  if (!type->isInstantiationDependentType()) return true;
  if (type->containsErrors()) return false;
  if (const auto* parameter = dyn_cast<clang::TemplateTypeParmType>(type)) {
    // A generic lambda's 'auto' has the depth and index of a parameter of the template round it.
    return !parameter->isParameterPack() && parameter->getDepth() < values.getNumLevels() &&
           values.hasTemplateArgument(parameter->getDepth(), parameter->getIndex()) &&
           values(parameter->getDepth(), parameter->getIndex()).getKind() ==
               clang::TemplateArgument::Type;
  }
  if (type->isPointerType() || type->isReferenceType()) {
    return is_substitutable(type->getPointeeType(), values);
  }
  if (const auto* member = dyn_cast<clang::DependentNameType>(type)) {
    const clang::NestedNameSpecifier scope = member->getQualifier();
    return scope.getKind() == clang::NestedNameSpecifier::Kind::Type &&
           is_substitutable(scope.getAsType()->getCanonicalTypeInternal(), values);
  }
  const auto* instance = dyn_cast<clang::TemplateSpecializationType>(type);
  return instance != nullptr && !instance->getTemplateName().isDependent() &&
         llvm::all_of(instance->template_arguments(), [&](const clang::TemplateArgument& argument) {
           return argument.getKind() == clang::TemplateArgument::Type
                      ? is_substitutable(argument.getAsType(), values)
                      : !argument.isInstantiationDependent();
         });
}

const clang::TemplateDecl* template_of(const clang::DeclContext& scope) {
  if (const auto* function = dyn_cast<clang::FunctionDecl>(&scope)) {
    const clang::TemplateDecl* primary = function->getPrimaryTemplate();
    return primary != nullptr ? primary : function->getDescribedFunctionTemplate();
  }
  if (const auto* instance = dyn_cast<clang::ClassTemplateSpecializationDecl>(&scope)) {
    return instance->getSpecializedTemplate();
  }
  const auto* record = dyn_cast<clang::CXXRecordDecl>(&scope);
  return record != nullptr ? record->getDescribedClassTemplate() : nullptr;
}

bool is_named(const clang::NamedDecl& declaration, const std::string& name) {
  return declaration.getIdentifier() != nullptr && declaration.getName() == name;
}

}  // namespace

void NameLookup::add_local(const clang::Decl& declaration) {
  if (const auto* introduced = dyn_cast<clang::UsingDecl>(&declaration)) {
    for (const clang::UsingShadowDecl* shadow : introduced->shadows()) locals_.push_back(shadow);
  } else if (const auto* named = dyn_cast<clang::NamedDecl>(&declaration)) {
    if (!isa<clang::ValueDecl>(named)) locals_.push_back(named);
  }
}

clang::QualType NameLookup::substitute(clang::QualType type) {
  const auto* owner = dyn_cast<clang::NamedDecl>(&context_);
  if (type.isNull() || !type->isDependentType() || owner == nullptr ||
      context_.isDependentContext()) {
    return type;
  }
  const clang::QualType canonical = type.getCanonicalType();
  const clang::MultiLevelTemplateArgumentList values = sema_.getTemplateInstantiationArgs(owner);
  if (!is_substitutable(canonical, values)) return type;
  const clang::SourceLocation at = owner->getLocation();
  const clang::Sema::InstantiatingTemplate instantiating(sema_, at,
                                                         const_cast<clang::NamedDecl*>(owner));
  if (instantiating.isInvalid()) return type;
  const clang::Sema::SFINAETrap quiet(sema_);
  const clang::LocalInstantiationScope locals(sema_);
  const clang::QualType result = sema_.SubstType(canonical, values, at, {});
  if (result.isNull()) return type;
  if (result->isRecordType()) sema_.isCompleteType(at, result);
  return result;
}

const clang::NamedDecl* NameLookup::find_in(const clang::DeclContext& scope,
                                            const std::string& name) {
  clang::LookupResult found(sema_, &sema_.getASTContext().Idents.get(name), {},
                            clang::Sema::LookupOrdinaryName);
  found.suppressDiagnostics();
  sema_.LookupQualifiedName(found, const_cast<clang::DeclContext*>(scope.getPrimaryContext()));
  return found.empty() ? nullptr : (*found.begin())->getUnderlyingDecl();
}

const clang::NamedDecl* NameLookup::find_unqualified(const std::string& name) {
  for (const clang::NamedDecl* local : llvm::reverse(locals_)) {
    if (is_named(*local, name)) return local->getUnderlyingDecl();
  }
  for (const clang::DeclContext* scope = &context_; scope != nullptr; scope = scope->getParent()) {
    if (const clang::TemplateDecl* pattern = template_of(*scope)) {
      for (const clang::NamedDecl* parameter : *pattern->getTemplateParameters()) {
        if (is_named(*parameter, name)) return parameter;
      }
    }
    if (!scope->isFileContext() && !scope->isRecord()) continue;
    if (const clang::NamedDecl* found = find_in(*scope, name)) return found;
  }
  for (const clang::NamedDecl* local : locals_) {
    const auto* directive = dyn_cast<clang::UsingDirectiveDecl>(local);
    if (directive == nullptr || directive->getNominatedNamespace() == nullptr) continue;
    if (const auto* found = find_in(*directive->getNominatedNamespace(), name)) return found;
  }
  return nullptr;
}

clang::QualType NameLookup::type_of(const clang::NamedDecl& declaration) {
  const auto* named = dyn_cast<clang::TypeDecl>(&declaration);
  if (named == nullptr || (isa<clang::TypedefNameDecl>(named) && named->isInvalidDecl())) return {};
  const auto* record = dyn_cast<clang::CXXRecordDecl>(named);
  if (record != nullptr && record->isInjectedClassName()) {
    named = llvm::cast<clang::CXXRecordDecl>(record->getDeclContext());
  }
  return substitute(sema_.getASTContext().getTypeDeclType(named));
}

const clang::DeclContext* NameLookup::scope_of(const clang::NamedDecl& declaration) {
  if (const auto* space = dyn_cast<clang::NamespaceDecl>(&declaration)) return space;
  if (const auto* pattern = dyn_cast<clang::ClassTemplateDecl>(&declaration)) {
    return pattern->getTemplatedDecl()->getDefinition();
  }
  const clang::QualType type = type_of(declaration);
  const clang::TagDecl* tag = type.isNull() ? nullptr : type->getAsTagDecl();
  return tag != nullptr ? tag->getDefinition() : nullptr;
}

Meaning NameLookup::look_up(const std::vector<NamePart>& name) {
  const clang::NamedDecl* found = find_unqualified(name.front().text);
  for (size_t i = 1; i < name.size() && found != nullptr; ++i) {
    const clang::DeclContext* scope = scope_of(*found);
    found = scope != nullptr ? find_in(*scope, name[i].text) : nullptr;
    // An inherited static, such as a custom autograd function's `apply`, needs its class's name.
    if (found != nullptr && i + 1 == name.size() && scope->isRecord() &&
        found->getAsFunction() != nullptr && found->getAsFunction()->isStatic()) {
      const auto& record = *llvm::cast<clang::NamedDecl>(scope);
      ir::Node function = builder_.reference_to(*found);
      function.owner = builder_.name(record);
      return {.value = function};
    }
  }
  return found != nullptr ? meaning_of(*found, name) : Meaning{};
}

ir::TypeId NameLookup::instance_of(const clang::NamedDecl& declaration,
                                   llvm::ArrayRef<ir::TypeId> arguments) {
  const auto* pattern = dyn_cast<clang::ClassTemplateDecl>(&declaration);
  if (pattern == nullptr || arguments.empty()) return 0;
  const auto is_same = [&](const clang::TemplateArgument& argument, ir::TypeId written) {
    return written != 0 && argument.getKind() == clang::TemplateArgument::Type &&
           builder_.type(argument.getAsType()) == written;
  };
  for (const clang::ClassTemplateSpecializationDecl* instance : pattern->specializations()) {
    const auto given = instance->getTemplateArgs().asArray().take_front(arguments.size());
    if (std::ranges::equal(given, arguments, is_same))
      return builder_.type(sema_.getASTContext().getCanonicalTagType(instance));
  }
  return 0;
}

Meaning NameLookup::meaning_of(const clang::NamedDecl& declaration,
                               const std::vector<NamePart>& name) {
  const std::vector<ir::Type>& types = builder_.unit().types;
  if (isa<clang::TypeDecl>(declaration)) {
    const ir::TypeId id = builder_.type(type_of(declaration));
    return {.type = types[id]};
  }
  if (isa<clang::ClassTemplateDecl, clang::TypeAliasTemplateDecl>(declaration)) {
    const std::string qualified = builder_.name(declaration);
    const std::vector<ir::TypeId>& arguments = name.back().arguments;
    if (!builder_.is_project(declaration))
      return {.type = library_type(qualified, arguments, types)};
    if (const ir::TypeId instance = instance_of(declaration, arguments))
      return {.type = types[instance]};
    const bool has_class = arguments.size() == 1 && !types[arguments[0]].name.empty();
    return {.type = ir::Type{
                .kind = ir::TypeKind::kClass,
                .name = qualified + (has_class ? "<" + types[arguments[0]].name + ">" : "")}};
  }
  const ir::Node self = make_node(ir::Kind::kThis);
  if (const auto* field = dyn_cast<clang::FieldDecl>(&declaration)) {
    ir::Node access = make_node(ir::Kind::kField, name.back().text, self);
    access.type = builder_.declared_type(*field, substitute(field->getType()));
    return {.value = access};
  }
  const auto* method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(declaration.getAsFunction());
  if (method != nullptr && !method->isStatic()) {
    ir::Node call = make_node(ir::Kind::kMethodCall, name.back().text, self);
    call.owner = builder_.name(*method->getParent());
    if (name.size() > 1 || !method->isVirtual()) call.flags |= ir::kQualified;
    if (!builder_.is_project(*method)) call.flags |= ir::kLibrary;
    return {.value = call};
  }
  if (isa<clang::NonTypeTemplateParmDecl>(declaration)) return {.value = ir::Node{}};
  if (isa<clang::NamespaceDecl>(declaration)) return {};
  ir::Node value = builder_.reference_to(declaration);
  if (const auto* variable = dyn_cast<clang::VarDecl>(&declaration)) {
    value.type = builder_.declared_type(*variable, variable->getType());
  } else if (const auto* function = dyn_cast<clang::FunctionDecl>(&declaration)) {
    // The declaration found may be one of several overloads, but a project's rarely differ here.
    if (!value.has(ir::kLibrary) && !function->isInvalidDecl()) {
      value.type = builder_.type(function->getReturnType());
    }
  }
  return {.value = value};
}

}  // namespace trainlint::frontend
