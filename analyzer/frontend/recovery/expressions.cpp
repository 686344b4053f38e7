#include <llvm/ADT/StringRef.h>
#include <llvm/ADT/StringSwitch.h>

#include <cstdlib>

#include "analyzer/frontend/library_types.h"
#include "analyzer/frontend/node_builders.h"
#include "analyzer/frontend/recovery/parser.h"

namespace trainlint::frontend {
namespace {

using ir::Kind;
using ir::Node;

/// How tightly a binary operator binds; 0 for any other token.
int precedence(const Token& token) {
  if (token.kind != TokenKind::kPunctuation) return 0;
  return llvm::StringSwitch<int>(token.text)
      .Case("||", 1)
      .Case("&&", 2)
      .Case("|", 3)
      .Case("^", 4)
      .Case("&", 5)
      .Cases({"==", "!="}, 6)
      .Cases({"<", ">", "<=", ">=", "<=>"}, 7)
      .Cases({"<<", ">>"}, 8)
      .Cases({"+", "-"}, 9)
      .Cases({"*", "/", "%"}, 10)
      .Default(0);
}

Node number_literal(std::string text) {
  std::erase(text, '\'');
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  const bool plain = llvm::StringRef(end).find_first_not_of("uUlLfFzZ") == llvm::StringRef::npos;
  return plain && end != text.c_str() ? make_number(value) : Node{};
}

std::string spelling_of(const std::vector<NamePart>& parts) {
  std::string text;
  for (const NamePart& part : parts) text += (text.empty() ? "" : "::") + part.text;
  return text;
}

}  // namespace

Node RecoveryParser::expression() {
  const size_t first = next_;
  Node left = assignment();
  for (unsigned length = 0; length < kMaxDepth && accept(","); ++length) {
    left = make_binary(",", std::move(left), assignment());
    left = placed(std::move(left), first, first);
  }
  return left;
}

Node RecoveryParser::assignment() {
  const size_t first = next_;
  if (depth_ >= kMaxDepth) return lost(first, tokens_.find(first, ";"));
  ++depth_;
  Node left = binary(1);
  const size_t op = next_;
  if (accept("?")) {
    left = make_node(Kind::kConditional, {}, std::move(left), expression());
    accept(":");
    left.children.push_back(assignment());
    left = placed(std::move(left), op, first);
  } else if (at(TokenKind::kPunctuation) && tokens_[op].text.ends_with('=')) {
    ++next_;
    left = make_binary(tokens_[op].text, std::move(left), assignment());
    left = placed(std::move(left), op, first);
  }
  --depth_;
  return left;
}

Node RecoveryParser::binary(int weakest) {
  const size_t first = next_;
  Node left = unary();
  for (unsigned length = 0; length < kMaxDepth && precedence(tokens_[next_]) >= weakest; ++length) {
    const size_t op = next_++;
    left = make_binary(tokens_[op].text, std::move(left), binary(precedence(tokens_[op]) + 1));
    left = placed(std::move(left), op, first);
  }
  return left;
}

Node RecoveryParser::unary() {
  const size_t first = next_;
  for (const char* op : {"!", "~", "-", "+", "*", "&", "++", "--"}) {
    if (depth_ >= kMaxDepth || !accept(op)) continue;
    ++depth_;
    Node result = make_node(Kind::kUnary, op, unary());
    --depth_;
    return placed(std::move(result), first, first);
  }
  return postfix(primary(), first);
}

Node RecoveryParser::postfix(Node operand, size_t first) {
  for (unsigned length = 0; length < kMaxDepth; ++length) {
    const size_t op = next_;
    if (accept(".") || accept("->")) {
      operand = member(std::move(operand), first);
      continue;
    }
    if (accept("...")) continue;
    size_t anchor = op;
    if (at("(")) {
      operand = make_node(Kind::kMethodCall, "operator()", std::move(operand));
      read_arguments(operand);
      anchor = op - 1;
    } else if (accept("[")) {
      operand = make_node(Kind::kIndex, {}, std::move(operand), expression());
      next_ = tokens_.after(op);
    } else if (accept("++") || accept("--")) {
      operand = make_node(Kind::kUnary, tokens_[op].text, std::move(operand));
    } else {
      break;
    }
    operand = placed(std::move(operand), anchor, first);
  }
  return operand;
}

Node RecoveryParser::member(Node object, size_t first) {
  accept("template");
  accept("~");
  while (tokens_.is(next_ + 1, "::")) next_ += 2;
  const size_t name_token = next_++;
  Name name{{{tokens_[name_token].text, {}}}};
  if (const size_t end = tokens_.after_template_arguments(next_); end && tokens_.is(end, "(")) {
    template_arguments(name, end);
  }
  Node result = make_node(at("(") ? Kind::kMethodCall : Kind::kField, tokens_[name_token].text,
                          std::move(object));
  if (at("(")) read_arguments(result);
  return placed(std::move(result), name_token, first);
}

void RecoveryParser::read_arguments(Node& call) {
  const size_t end = tokens_.after(next_);
  for (++next_; next_ + 1 < end;) {
    const size_t first = next_;
    Node argument;
    if (accept(".")) {
      argument = make_node(Kind::kDesignated, tokens_[next_++].text);
      accept("=");
      argument.children.push_back(assignment());
    } else {
      argument = assignment();
    }
    if (!at(",") && next_ + 1 != end) argument = lost(first, tokens_.find(first, ","));
    call.children.push_back(std::move(argument));
    accept(",");
  }
  next_ = end;
}

Node RecoveryParser::construction(ir::TypeId type, size_t at_token) {
  Node result{.kind = Kind::kConstruct, .type = type};
  if (at("{")) result.flags |= ir::kBraced;
  read_arguments(result);
  return placed(std::move(result), at_token, at_token);
}

Node RecoveryParser::primary() {
  const size_t first = next_;
  if (at(TokenKind::kNumber)) return placed(number_literal(tokens_[next_++].text), first, first);
  if (at(TokenKind::kString)) {
    Node text = make_node(Kind::kText);
    while (at(TokenKind::kString)) text.name += tokens_[next_++].text;
    return placed(std::move(text), first, first);
  }
  if (at(TokenKind::kKeyword)) return keyword_expression();
  if (at("(")) return parenthesized();
  if (at("[")) return lambda();
  if (at("{")) {
    Node list = make_node(Kind::kList);
    read_arguments(list);
    return placed(std::move(list), first, first);
  }
  return at(TokenKind::kIdentifier) || at("::") ? named_expression() : Node{};
}

Node RecoveryParser::keyword_expression() {
  const size_t first = next_;
  const std::string& word = tokens_[next_++].text;
  if (word == "true" || word == "false") return make_number(word == "true" ? 1 : 0);
  if (word == "nullptr" || word == "__null") return make_node(Kind::kNull);
  if (word == "this") return make_node(Kind::kThis);
  if (word == "throw" || word == "delete") {
    if (at("[")) next_ = tokens_.after(next_);
    Node result = word == "throw" ? make_node(Kind::kThrow) : make_node(Kind::kUnary, word);
    result.children.push_back(assignment());
    return placed(std::move(result), first, first);
  }
  if (word.ends_with("_cast")) {
    Name target{{{word, {}}}};
    if (const size_t end = tokens_.after_template_arguments(next_)) template_arguments(target, end);
    Node cast = make_node(Kind::kCast, {}, at("(") ? parenthesized() : Node{});
    if (!target.parts[0].arguments.empty()) cast.type = target.parts[0].arguments[0];
    return placed(std::move(cast), first, first);
  }
  if (word != "new") next_ = first;
  if (const std::optional<ParsedType> built = word == "new" ? type() : base_type()) {
    const ir::TypeId id = host_.intern(built->type);
    if (at("(") || at("{")) return construction(id, first);
    return placed({.kind = Kind::kConstruct, .type = id}, first, first);
  }
  // sizeof and its kin, whose operands do not run.
  next_ = first + 1;
  accept("...");
  if (at("(")) next_ = tokens_.after(next_);
  return {};
}

Node RecoveryParser::parenthesized() {
  const size_t first = next_;
  const size_t end = tokens_.after(next_++);
  if (at("{")) {
    Node statements = block();
    next_ = end;
    return statements;
  }
  const std::optional<ParsedType> target = type();
  const bool operand_follows = tokens_[end].kind != TokenKind::kPunctuation;
  if (target && next_ + 1 == end && !tokens_.is(first - 1, ">") &&
      (target->is_certain || target->type.wrapper != ir::Wrapper::kNone || operand_follows)) {
    next_ = end;
    Node cast = make_node(Kind::kCast, {}, unary());
    cast.type = host_.intern(target->type);
    return placed(std::move(cast), first, first);
  }
  next_ = first + 1;
  Node inner = expression();
  if (next_ + 1 != end) return lost(first, end);
  next_ = end;
  return inner;
}

Node RecoveryParser::named_expression() {
  const size_t first = next_;
  const std::optional<Name> spelled = name();
  if (!spelled) return {};
  const size_t anchor = spelled->last_token;

  Meaning meaning = host_.look_up(spelled->parts);
  if (!meaning.type && !meaning.value) meaning.type = opencv_matrix(spelled->parts);
  if (meaning.type) {
    return at("(") || at("{") ? construction(host_.intern(*meaning.type), anchor) : Node{};
  }
  Node result = meaning.value.value_or(
      Node{.kind = Kind::kGlobal, .flags = ir::kUnresolved, .name = spelling_of(spelled->parts)});
  const bool callable = !meaning.value || result.kind == Kind::kFunction;
  if (callable && at("<<") && tokens_.is(next_ + 1, "<")) {
    next_ = tokens_.find(next_, ">>") + 2;
    result.flags |= ir::kKernelLaunch;
  }
  const bool braced = at("{") && !meaning.value && spelled->parts.size() > 1;
  if (!at("(") && !braced) {
    if (result.kind == Kind::kMethodCall) {
      result = make_node(Kind::kFunction, result.owner + "::" + result.name);
    }
    return placed(std::move(result), anchor, first);
  }
  const std::vector<ir::TypeId>& types = spelled->parts.back().arguments;
  if (is_forwarding_factory(result.name) && !types.empty()) return construction(types[0], anchor);
  if (callable) {
    result.kind = Kind::kCall;
    result.number = spelled->leading_integer;
  }
  if (result.kind == Kind::kCall || result.kind == Kind::kMethodCall) read_arguments(result);
  return placed(std::move(result), anchor, first);
}

Node RecoveryParser::lambda() {
  const size_t first = next_;
  const size_t captures_end = tokens_.after(first);
  std::vector<Node> captures;
  host_.open_scope();
  for (; next_ + 1 < captures_end; next_ = tokens_.find(next_, ",")) {
    ++next_;
    ParsedType deduced;
    deduced.type.is_reference = accept("&");
    if (at(TokenKind::kIdentifier) && tokens_.is(next_ + 1, "=")) {
      captures.push_back(declarator(deduced));
    }
  }
  next_ = captures_end;
  if (const size_t end = tokens_.after_template_arguments(next_)) next_ = end;
  Node declared = at("(") ? parameters() : make_block({});
  next_ = tokens_.find(next_, "{");
  Node body = at("{") ? statement() : Node{};
  host_.close_scope();
  return placed(make_node(Kind::kLambda, {}, std::move(declared), make_block(std::move(captures)),
                          std::move(body)),
                first, first);
}

}  // namespace trainlint::frontend
