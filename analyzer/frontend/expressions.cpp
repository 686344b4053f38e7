#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

#include <array>
#include <bit>

#include "analyzer/frontend/body_lowering.h"
#include "analyzer/frontend/library_types.h"
#include "analyzer/frontend/node_builders.h"
#include "analyzer/ir/queries.h"

namespace trainlint::frontend {
namespace {

using ir::Kind;
using ir::Node;
using llvm::dyn_cast;
using llvm::isa;

/// The expression that `source` merely wraps, if it does.
const clang::Expr* wrapped_by(const clang::Expr& source) {
  if (const clang::Expr* inner = source.IgnoreParens(); inner != &source) return inner;
  if (const clang::Expr* inner = source.IgnoreImplicit(); inner != &source) return inner;
  if (const auto* list = dyn_cast<clang::CXXStdInitializerListExpr>(&source)) {
    return list->getSubExpr();
  }
  if (const auto* value = dyn_cast<clang::SubstNonTypeTemplateParmExpr>(&source)) {
    return value->getReplacement();
  }
  if (const auto* pack = dyn_cast<clang::PackExpansionExpr>(&source)) return pack->getPattern();
  if (const auto* field = dyn_cast<clang::CXXDefaultInitExpr>(&source)) return field->getExpr();
  if (const auto* copy = dyn_cast<clang::CXXConstructExpr>(&source)) {
    return copy->getConstructor()->isMoveConstructor() ? copy->getArg(0) : nullptr;
  }
  const auto* cast = dyn_cast<clang::ExplicitCastExpr>(&source);
  const bool constructs = cast != nullptr && cast->getCastKind() == clang::CK_ConstructorConversion;
  return constructs ? cast->getSubExpr() : nullptr;
}

const clang::TemplateArgument* first_template_argument(const clang::FunctionDecl* callee,
                                                       const clang::Expr& spelled) {
  const auto* resolved = callee != nullptr ? callee->getTemplateSpecializationArgs() : nullptr;
  if (resolved != nullptr && resolved->size() > 0) return &resolved->get(0);
  const auto* open = dyn_cast<clang::OverloadExpr>(&spelled);
  if (open == nullptr || open->getNumTemplateArgs() == 0) return nullptr;
  return &open->template_arguments().front().getArgument();
}

double integer_of(const clang::TemplateArgument& argument) {
  if (argument.getKind() == clang::TemplateArgument::Integral) {
    return argument.getAsIntegral().roundToDouble();
  }
  if (argument.getKind() != clang::TemplateArgument::Expression) return 0;
  const auto* literal = dyn_cast<clang::IntegerLiteral>(argument.getAsExpr()->IgnoreImplicit());
  return literal != nullptr ? literal->getValue().roundToDouble() : 0;
}

/// The constant that `dtype<float>()` and its like stand for.
std::optional<Node> dtype_constant(const ir::Type& type) {
  const char* name = nullptr;
  if (type.kind == ir::TypeKind::kBool) name = "c10::kBool";
  if (type.kind == ir::TypeKind::kFloating) name = type.bytes == 4 ? "c10::kFloat" : "c10::kDouble";
  if (type.kind == ir::TypeKind::kInteger) {
    constexpr std::array kByWidth = {"c10::kByte", "c10::kShort", "c10::kInt", "c10::kLong"};
    name = kByWidth.at(std::countr_zero(type.bytes) % kByWidth.size());
  }
  return name != nullptr && type.bytes != 0 ? std::optional(make_node(Kind::kGlobal, name))
                                            : std::nullopt;
}

/// `std::is_same_v<T, Class>` in a template. Where that has errors it stands in for its instances,
/// so the analysis has to decide the test.
std::optional<Node> type_test(const clang::OverloadExpr& spelled, const clang::ASTContext& ast) {
  const auto is_type = [](const clang::TemplateArgumentLoc& given) {
    return given.getArgument().getKind() == clang::TemplateArgument::Type;
  };
  const llvm::ArrayRef<clang::TemplateArgumentLoc> arguments = spelled.template_arguments();
  if (spelled.getName().getAsString() != "is_same_v" || arguments.size() != 2 ||
      !llvm::all_of(arguments, is_type))
    return std::nullopt;
  clang::QualType open = arguments[0].getArgument().getAsType().getCanonicalType();
  clang::QualType given = arguments[1].getArgument().getAsType().getCanonicalType();
  if (given->isDependentType()) std::swap(open, given);
  const auto* parameter = open->getAs<clang::TemplateTypeParmType>();
  if (parameter == nullptr || parameter->getDepth() != 0 || given->isDependentType())
    return std::nullopt;
  return Node{.kind = Kind::kGlobal,
              .flags = ir::kLibrary,
              .number = static_cast<double>(parameter->getIndex()),
              .name = std::string(ir::kTypeTest),
              .signature = given.getAsString(clang::PrintingPolicy(ast.getLangOpts()))};
}

clang::QualType type_of(clang::NestedNameSpecifier scope) {
  const bool is_type = scope.getKind() == clang::NestedNameSpecifier::Kind::Type;
  return is_type ? clang::QualType(scope.getAsType(), 0) : clang::QualType();
}

}  // namespace

// Defaults are left out: the callee's own definition supplies them, however the call is resolved.
template <typename Expressions>
Node BodyLowering::with_arguments(Node node, const Expressions& arguments) {
  for (const clang::Expr* argument : arguments) {
    if (argument == nullptr || argument->isDefaultArgument()) break;
    node.children.push_back(expression(argument));
  }
  return node;
}

Node BodyLowering::expression(const clang::Expr* source) {
  if (source == nullptr) return {};
  while (const clang::Expr* inner = wrapped_by(*source)) source = inner;
  clang::SourceLocation at = source->getExprLoc();
  Node result = ++depth_ < kMaxDepth ? unplaced_expression(*source, at) : make_node(Kind::kLost);
  if (depth_-- >= kMaxDepth) builder_.unit().lost.push_back(builder_.location(at));
  if (result.type == 0) result.type = type(source->getType());
  if (result.at.line == 0) builder_.place(result, at, source->getSourceRange());
  return result;
}

Node BodyLowering::unplaced_expression(const clang::Expr& source, clang::SourceLocation& at) {
  if (std::optional<Node> value = literal(source)) return std::move(*value);
  if (std::optional<Node> value = named(source)) return std::move(*value);
  if (std::optional<Node> value = member(source)) return std::move(*value);
  if (const auto* op = dyn_cast<clang::CXXOperatorCallExpr>(&source)) return operator_call(*op, at);
  if (const auto* called = dyn_cast<clang::CallExpr>(&source)) return call(*called, at);
  if (const auto* built = dyn_cast<clang::CXXConstructExpr>(&source)) return construction(*built);
  if (const auto* list = dyn_cast<clang::InitListExpr>(&source)) return braced_list(*list);
  if (const auto* closure = dyn_cast<clang::LambdaExpr>(&source)) return lambda(*closure);
  if (const auto* block = dyn_cast<clang::StmtExpr>(&source)) return statement(block->getSubStmt());
  if (const auto* created = dyn_cast<clang::CXXNewExpr>(&source)) {
    if (created->isArray() || !created->hasInitializer()) return {};
    return initial_value(*created->getInitializer(), type(created->getAllocatedType()));
  }
  if (const auto* rewritten = dyn_cast<clang::CXXRewrittenBinaryOperator>(&source)) {
    const auto form = rewritten->getDecomposedForm();
    return with_arguments(make_node(Kind::kBinary, rewritten->getOpcodeStr().str()),
                          std::array{form.LHS, form.RHS});
  }
  if (const auto* built = dyn_cast<clang::CXXUnresolvedConstructExpr>(&source)) {
    if (built->isListInitialization())
      return initial_value(*built->getArg(0), type(source.getType()));
    return with_arguments(make_node(Kind::kConstruct), built->arguments());
  }

  // The rest are their children under a heading.
  Node result = make_node(Kind::kLost);
  if (const auto* op = dyn_cast<clang::BinaryOperator>(&source)) {
    result =
        make_node(op->isAssignmentOp() ? Kind::kAssign : Kind::kBinary, op->getOpcodeStr().str());
  } else if (const auto* op = dyn_cast<clang::UnaryOperator>(&source)) {
    result = make_node(Kind::kUnary, clang::UnaryOperator::getOpcodeStr(op->getOpcode()).str());
  } else if (isa<clang::CXXDeleteExpr>(source)) {
    result = make_node(Kind::kUnary, "delete");
  } else if (const auto* designated = dyn_cast<clang::DesignatedInitExpr>(&source)) {
    const auto& first = designated->designators().front();
    return make_node(Kind::kDesignated,
                     first.isFieldDesignator() ? first.getFieldName()->getName().str() : "",
                     expression(designated->getInit()));
  } else if (isa<clang::ConditionalOperator>(source)) {
    result.kind = Kind::kConditional;
  } else if (isa<clang::ArraySubscriptExpr>(source)) {
    result.kind = Kind::kIndex;
  } else if (isa<clang::CastExpr>(source)) {
    result.kind = Kind::kCast;
  } else if (isa<clang::CXXThrowExpr>(source)) {
    result.kind = Kind::kThrow;
  } else if (isa<clang::ParenListExpr, clang::CXXParenListInitExpr, clang::CXXFoldExpr>(source)) {
    result.kind = Kind::kList;
  } else if (!source.containsErrors()) {
    return {};
  }
  for (const clang::Stmt* child : source.children()) {
    const auto* part = llvm::dyn_cast_or_null<clang::Expr>(child);
    if (part != nullptr) result.children.push_back(expression(part));
  }
  return result;
}

std::optional<Node> BodyLowering::literal(const clang::Expr& source) {
  if (const auto* number = dyn_cast<clang::IntegerLiteral>(&source)) {
    return make_number(number->getValue().roundToDouble());
  }
  if (const auto* number = dyn_cast<clang::FloatingLiteral>(&source)) {
    return make_number(number->getValueAsApproximateDouble());
  }
  if (const auto* truth = dyn_cast<clang::CXXBoolLiteralExpr>(&source)) {
    return make_number(truth->getValue() ? 1 : 0);
  }
  if (const auto* text = dyn_cast<clang::StringLiteral>(&source)) {
    constexpr size_t kLongestKept = 64;  // enough for device names and keys
    return make_node(Kind::kText, text->getBytes().take_front(kLongestKept).str());
  }
  if (isa<clang::CXXNullPtrLiteralExpr, clang::GNUNullExpr>(source)) return make_node(Kind::kNull);
  if (isa<clang::CXXThisExpr>(source)) return make_node(Kind::kThis);
  if (isa<clang::CXXScalarValueInitExpr, clang::ImplicitValueInitExpr>(source)) {
    return make_node(Kind::kConstruct);
  }
  return std::nullopt;
}

std::optional<Node> BodyLowering::named(const clang::Expr& source) {
  Node result;
  clang::NestedNameSpecifier scope = std::nullopt;
  if (const auto* reference = dyn_cast<clang::DeclRefExpr>(&source)) {
    const clang::ValueDecl& declaration = *reference->getDecl();
    if (const auto slot = slots_.find(declaration.getLocation()); slot != slots_.end()) {
      result = make_node(Kind::kLocal, declaration.getNameAsString());
      result.number = parameter_slots_.lookup_or(&declaration, slot->second);
      return result;
    }
    if (isa<clang::NonTypeTemplateParmDecl>(declaration)) return result;
    result = builder_.reference_to(declaration);
    scope = reference->getQualifier();
  } else if (const auto* overloads = dyn_cast<clang::UnresolvedLookupExpr>(&source)) {
    if (std::optional<Node> test = type_test(*overloads, ast_)) return test;
    result = {.kind = Kind::kFunction, .flags = ir::kUnresolved};
    result.name = overloads->getName().getAsString();
    if (overloads->getNumDecls() > 0) {
      result = builder_.reference_to(*overloads->decls_begin()->getUnderlyingDecl());
    }
    scope = overloads->getQualifier();
  } else if (const auto* dependent = dyn_cast<clang::DependentScopeDeclRefExpr>(&source)) {
    scope = dependent->getQualifier();
    const ir::TypeId owner = type(type_of(scope));
    result = {.kind = Kind::kGlobal, .flags = ir::kUnresolved};
    result.name = builder_.unit().types[owner].name + "::" + dependent->getDeclName().getAsString();
  } else {
    return std::nullopt;
  }
  const ir::TypeId owner = type(type_of(scope));
  result.owner = builder_.unit().types[owner].name;
  return result;
}

std::optional<Node> BodyLowering::member(const clang::Expr& source) {
  const auto access = [this](const auto& spelled, clang::DeclarationName name, bool has_base) {
    Node result = make_node(Kind::kField, name.getAsString(),
                            has_base ? expression(spelled.getBase()) : make_node(Kind::kThis));
    if (spelled.getQualifier()) {
      const ir::TypeId owner = type(type_of(spelled.getQualifier()));
      result.owner = builder_.unit().types[owner].name;
      result.flags |= ir::kQualified;
    }
    return result;
  };
  if (const auto* resolved = dyn_cast<clang::MemberExpr>(&source)) {
    const clang::ValueDecl& declaration = *resolved->getMemberDecl();
    if (isa<clang::VarDecl, clang::EnumConstantDecl>(declaration)) {
      return builder_.reference_to(declaration);
    }
    return access(*resolved, declaration.getDeclName(), true);
  }
  if (const auto* dependent = dyn_cast<clang::CXXDependentScopeMemberExpr>(&source)) {
    return access(*dependent, dependent->getMember(), !dependent->isImplicitAccess());
  }
  if (const auto* overloads = dyn_cast<clang::UnresolvedMemberExpr>(&source)) {
    return access(*overloads, overloads->getMemberName(), !overloads->isImplicitAccess());
  }
  return std::nullopt;
}

void BodyLowering::describe_callee(Node& call, const clang::FunctionDecl& callee) {
  if (builder_.is_project(callee)) {
    call.signature = builder_.signature(callee);
  } else {
    call.flags |= ir::kLibrary;
  }
  if (callee.isNoReturn()) call.flags |= ir::kNoReturn;
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&callee);
  if (method != nullptr && call.kind == Kind::kMethodCall) {
    call.owner = builder_.name(*method->getParent());
    if (!method->isVirtual()) call.flags |= ir::kQualified;
  }
}

Node BodyLowering::call(const clang::CallExpr& source, clang::SourceLocation& at) {
  const clang::Expr& spelled = *source.getCallee()->IgnoreParenImpCasts();
  const clang::FunctionDecl* callee = source.getDirectCallee();
  at = spelled.getExprLoc();
  if (const auto* dependent = dyn_cast<clang::CXXDependentScopeMemberExpr>(&spelled)) {
    at = dependent->getMemberLoc();
  } else if (const auto* overloads = dyn_cast<clang::OverloadExpr>(&spelled)) {
    at = overloads->getNameLoc();
  } else if (const auto* reference = dyn_cast<clang::DeclRefExpr>(&spelled)) {
    at = reference->getLocation();
  }
  Node result = expression(&spelled);
  result.type = 0;
  const bool names_field = isa<clang::MemberExpr>(spelled) && callee == nullptr;
  if (result.kind == Kind::kField && !names_field) {
    if (llvm::isa_and_nonnull<clang::CXXConversionDecl>(callee) && !builder_.is_project(*callee)) {
      return make_node(Kind::kCast, {}, std::move(result.children.front()));
    }
    result.kind = Kind::kMethodCall;
  } else if (result.kind == Kind::kFunction || result.has(ir::kUnresolved)) {
    result.kind = Kind::kCall;
  } else {
    result = make_node(Kind::kMethodCall, "operator()", std::move(result));
  }
  result.at = {};
  if (callee != nullptr) describe_callee(result, *callee);
  if (isa<clang::CUDAKernelCallExpr>(source)) result.flags |= ir::kKernelLaunch;
  if (const clang::TemplateArgument* argument = first_template_argument(callee, spelled)) {
    result.number = integer_of(*argument);
    if (is_forwarding_factory(result.name) &&
        argument->getKind() == clang::TemplateArgument::Type) {
      result = {.kind = Kind::kConstruct, .type = type(argument->getAsType())};
    } else if (result.has(ir::kLibrary) && argument->getKind() == clang::TemplateArgument::Type &&
               (result.name.ends_with("dtype") || result.name.ends_with("TypeMeta::Make"))) {
      const ir::TypeId element = type(argument->getAsType());
      if (std::optional<Node> dtype = dtype_constant(builder_.unit().types[element])) {
        result.children.push_back(std::move(*dtype));
      }
    } else if (result.name == "std::holds_alternative" &&
               argument->getKind() == clang::TemplateArgument::Type) {
      // The type that is asked for follows the variant, as an argument with no value.
      result = with_arguments(std::move(result), source.arguments());
      result.children.push_back({.type = type(argument->getAsType())});
      return result;
    }
  }
  return with_arguments(std::move(result), source.arguments());
}

Node BodyLowering::operator_call(const clang::CXXOperatorCallExpr& source,
                                 clang::SourceLocation& at) {
  const clang::OverloadedOperatorKind op = source.getOperator();
  const std::string spelling = clang::getOperatorSpelling(op);
  const clang::FunctionDecl* callee = source.getDirectCallee();
  const auto* method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(callee);
  const bool is_users = callee != nullptr && builder_.is_project(*callee) && !callee->isDefaulted();
  Node result;
  if (op == clang::OO_Call || (is_users && method != nullptr)) {
    if (op == clang::OO_Call) at = source.getArg(0)->IgnoreParenImpCasts()->getExprLoc();
    result = make_node(Kind::kMethodCall, "operator" + spelling);
    if (callee != nullptr) describe_callee(result, *callee);
  } else if (is_users) {
    result = make_node(Kind::kCall, builder_.name(*callee));
    describe_callee(result, *callee);
  } else if (op == clang::OO_Subscript && source.getNumArgs() == 2) {
    result = make_node(Kind::kIndex);
  } else if (source.getNumArgs() == 1 || op == clang::OO_PlusPlus || op == clang::OO_MinusMinus) {
    if (op == clang::OO_Arrow) return expression(source.getArg(0));
    return make_node(Kind::kUnary, spelling, expression(source.getArg(0)));
  } else {
    Node left = expression(source.getArg(0));
    return make_binary(spelling, std::move(left), expression(source.getArg(1)));
  }
  return with_arguments(std::move(result), source.arguments());
}

Node BodyLowering::construction(const clang::CXXConstructExpr& source) {
  const clang::CXXConstructorDecl& constructor = *source.getConstructor();
  Node result = make_node(Kind::kConstruct);
  if (constructor.isCopyConstructor()) {
    result.flags |= ir::kCopy;
  } else if (builder_.is_project(constructor) && !constructor.isImplicit()) {
    result.signature = builder_.signature(constructor);
  }
  if (source.isStdInitListInitialization() && source.getNumArgs() > 0) {
    return initial_value(*source.getArg(0), type(source.getType()));
  }
  return with_arguments(std::move(result), source.arguments());
}

Node BodyLowering::braced_list(const clang::InitListExpr& source) {
  const clang::InitListExpr& spelled =
      source.isSyntacticForm() ? source : *source.getSyntacticForm();
  const clang::QualType built = source.getType();
  const bool is_typed =
      !built.isNull() && !built->isDependentType() && !built->isVoidType() && !built->isArrayType();
  // Only the semantic form of an array has its elements' conversions.
  if (!is_typed) return with_arguments(make_node(Kind::kList), source.inits());
  return with_arguments({.kind = Kind::kConstruct, .flags = ir::kBraced}, spelled.inits());
}

Node BodyLowering::lambda(const clang::LambdaExpr& source) {
  Node parameters = make_block({});
  Node captures = make_block({});
  open_scope();
  for (const clang::LambdaCapture& capture : source.explicit_captures()) {
    if (!source.isInitCapture(&capture)) continue;
    const auto& variable = *llvm::cast<clang::VarDecl>(capture.getCapturedVar());
    captures.children.push_back(local_variable(variable, variable.getInit()));
  }
  for (const clang::ParmVarDecl* declared : source.getCallOperator()->parameters()) {
    parameters.children.push_back(parameter(*declared));
  }
  Node body = statement(source.getBody());
  close_scope();
  return make_node(Kind::kLambda, {}, std::move(parameters), std::move(captures), std::move(body));
}

}  // namespace trainlint::frontend
