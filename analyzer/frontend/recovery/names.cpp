#include <llvm/ADT/StringRef.h>
#include <llvm/ADT/StringSwitch.h>

#include "analyzer/frontend/library_types.h"
#include "analyzer/frontend/recovery/parser.h"

namespace trainlint::frontend {
namespace {

using ir::TypeKind;

std::optional<TypeKind> builtin_type(llvm::StringRef word) {
  return llvm::StringSwitch<std::optional<TypeKind>>(word)
      .Case("auto", TypeKind::kUnknown)
      .Case("void", TypeKind::kVoid)
      .Case("bool", TypeKind::kBool)
      .Cases({"char", "wchar_t", "short", "int", "long", "signed", "unsigned"}, TypeKind::kInteger)
      .Cases({"float", "double"}, TypeKind::kFloating)
      .Default(std::nullopt);
}

/// In `long int` and `unsigned char`, the word that is not `int` or a sign decides.
uint8_t bytes_after(llvm::StringRef word, uint8_t so_far) {
  return llvm::StringSwitch<uint8_t>(word)
      .Cases({"bool", "char"}, 1)
      .Case("short", 2)
      .Cases({"long", "double"}, 8)
      .Cases({"auto", "void"}, 0)
      .Default(so_far != 0 ? so_far : 4);
}

bool is_specifier(llvm::StringRef word) {
  return llvm::StringSwitch<bool>(word)
      .Cases({"const", "constexpr", "static", "thread_local", "volatile", "typename", "struct",
              "class", "enum", "inline", "extern", "register"},
             true)
      .Default(false);
}

}  // namespace

std::optional<ir::Type> RecoveryParser::opencv_matrix(const std::vector<NamePart>& name) {
  const bool is_matrix =
      name.back().text == "Mat" && (name.size() == 1 || name.front().text == "cv");
  return is_matrix ? std::optional(library_type("cv::Mat", {}, {})) : std::nullopt;
}

std::optional<RecoveryParser::Name> RecoveryParser::name() {
  Name result;
  accept("::");
  do {
    accept("template");
    if (!at(TokenKind::kIdentifier)) return std::nullopt;
    result.last_token = next_;
    result.parts.push_back({tokens_[next_++].text, {}});
    if (const size_t end = tokens_.after_template_arguments(next_)) {
      const std::optional<ir::Node> value = host_.look_up(result.parts).value;
      const bool compares =
          value && value->kind != ir::Kind::kFunction && value->kind != ir::Kind::kMethodCall;
      if (!compares) template_arguments(result, end);
    }
  } while (accept("::"));
  return result;
}

void RecoveryParser::template_arguments(Name& name, size_t end) {
  if (tokens_[next_ + 1].kind == TokenKind::kNumber) {
    llvm::StringRef(tokens_[next_ + 1].text).getAsDouble(name.leading_integer);
  }
  // An inner list that ends in `>>` takes the whole token, which ends this list too.
  while (next_ < end - 1 && depth_ < kMaxDepth) {
    ++next_;
    ++depth_;
    const size_t first = next_;
    if (const std::optional<ParsedType> argument = type()) {
      name.parts.back().arguments.push_back(host_.intern(argument->type));
    } else {
      next_ = first;
    }
    --depth_;
    while (next_ < end - 1 && !at(",")) next_ = tokens_.after(next_);
  }
  next_ = end;
}

std::optional<RecoveryParser::ParsedType> RecoveryParser::base_type() {
  ParsedType result;
  bool is_const = false;
  bool found = false;
  while (true) {
    const std::string& word = tokens_[next_].text;
    if (at(TokenKind::kKeyword) && is_specifier(word)) {
      is_const = is_const || word.starts_with("const");
      result.is_static = result.is_static || word == "static" || word == "thread_local";
      result.is_certain = true;
      ++next_;
    } else if (const auto kind = at(TokenKind::kKeyword) ? builtin_type(word) : std::nullopt) {
      result.type.kind = *kind;
      result.type.bytes = bytes_after(word, result.type.bytes);
      result.is_certain = found = true;
      ++next_;
    } else if (found) {
      break;
    } else if (accept("decltype")) {
      next_ = tokens_.after(next_);
      result.is_certain = found = true;
    } else {
      const std::optional<Name> spelled = name();
      if (!spelled) return std::nullopt;
      const Meaning meaning = host_.look_up(spelled->parts);
      if (meaning.value) return std::nullopt;
      result.type = meaning.type.value_or(opencv_matrix(spelled->parts).value_or(ir::Type{}));
      result.is_certain = result.is_certain || meaning.type.has_value();
      found = true;
    }
  }
  result.type.is_const = is_const;
  return result;
}

void RecoveryParser::pointer_marks(ParsedType& type) {
  while (true) {
    if (accept("*")) {
      type.type = wrapped(type.type, ir::Wrapper::kPointer);
    } else if (accept("&") || accept("&&")) {
      type.type.is_reference = true;
    } else if (!accept("const") && !accept("__restrict__") && !accept("__restrict")) {
      return;
    }
  }
}

std::optional<RecoveryParser::ParsedType> RecoveryParser::type() {
  std::optional<ParsedType> result = base_type();
  if (result) pointer_marks(*result);
  return result;
}

}  // namespace trainlint::frontend
