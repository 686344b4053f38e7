#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/frontend/recovery/tokens.h"
#include "analyzer/ir/unit.h"

namespace trainlint::frontend {

/// One component of a qualified name.
struct NamePart {
  std::string text;
  std::vector<ir::TypeId> arguments;
};

/// What a name stands for: a type, a value, or neither when nothing declares it.
struct Meaning {
  std::optional<ir::Type> type;
  /// A kMethodCall node with only its object stands for a method of the enclosing class.
  std::optional<ir::Node> value;
};

/// What the token parser needs from Clang and from the function being lowered.
class RecoveryHost {
 public:
  virtual ~RecoveryHost() = default;
  /// The statement of tokens [begin, end), lowered from the AST, if Clang read all of it.
  virtual std::optional<ir::Node> intact_statement(size_t begin, size_t end) = 0;
  virtual Meaning look_up(const std::vector<NamePart>& name) = 0;
  /// Makes the token's name a local variable, and returns its slot.
  virtual uint32_t declare(size_t name_token, ir::TypeId type) = 0;
  virtual void open_scope() = 0;
  virtual void close_scope() = 0;
  virtual ir::TypeId intern(const ir::Type& type) = 0;
  virtual void place(ir::Node& node, size_t at, size_t first, size_t last) = 0;
};

/// Reads statements that Clang dropped or damaged, typically for want of a third-party header.
/// It knows C++'s grammar and names but not its types or overloads, which the analysis can do
/// without: it resolves calls by name and by the values that flow into them.
class RecoveryParser {
 public:
  RecoveryParser(const Tokens& tokens, RecoveryHost& host) : tokens_(tokens), host_(host) {}

  ir::Node statement_at(size_t index);
  /// The initializer that follows a variable's or field's name, if there is one.
  std::optional<ir::Node> initializer_after(size_t name_token, ir::TypeId type);
  /// A constructor's initializers, each as a kDesignated node round a kConstruct of no type.
  std::vector<ir::Node> member_initializers_after(size_t colon);

 private:
  struct Name {
    std::vector<NamePart> parts;
    size_t last_token = 0;
    double leading_integer = 0;
  };
  struct ParsedType {
    ir::Type type;
    bool is_certain = false;  ///< Not merely a name that nothing declares.
    bool is_static = false;
  };

  // statements.cpp
  ir::Node statement();
  ir::Node control_statement();
  ir::Node block();
  ir::Node if_statement();
  ir::Node for_statement();
  ir::Node try_statement();
  ir::Node jump_statement(ir::Kind kind);
  ir::Node simple_statement();
  ir::Node condition(std::vector<ir::Node>& prologue);
  std::optional<ir::Node> declaration();
  ir::Node declarator(const ParsedType& type);
  std::optional<ir::Node> initializer(ir::TypeId type);
  ir::Node parameters();
  ir::Node lost(size_t begin, size_t end);

  // expressions.cpp
  ir::Node expression();
  ir::Node assignment();
  ir::Node binary(int weakest);
  ir::Node unary();
  ir::Node postfix(ir::Node operand, size_t first);
  ir::Node member(ir::Node object, size_t first);
  ir::Node primary();
  ir::Node keyword_expression();
  ir::Node parenthesized();
  ir::Node named_expression();
  ir::Node lambda();
  ir::Node construction(ir::TypeId type, size_t at);
  void read_arguments(ir::Node& call);

  // names.cpp
  /// OpenCV's matrix is the commonest buffer under a tensor, so it is known without its header.
  static std::optional<ir::Type> opencv_matrix(const std::vector<NamePart>& name);
  std::optional<Name> name();
  void template_arguments(Name& name, size_t end);
  std::optional<ParsedType> type();
  std::optional<ParsedType> base_type();
  void pointer_marks(ParsedType& type);

  [[nodiscard]] bool at(std::string_view text) const { return tokens_.is(next_, text); }
  [[nodiscard]] bool at(TokenKind kind) const { return tokens_[next_].kind == kind; }
  /// Whether a statement that lacks its semicolon most likely ends before this token.
  [[nodiscard]] bool starts_next_statement(size_t index) const {
    const Token& token = tokens_[index];
    const bool is_word = token.kind == TokenKind::kIdentifier || token.kind == TokenKind::kKeyword;
    return token.starts_line && (is_word || tokens_.is(index, "}"));
  }
  bool accept(std::string_view text) {
    if (!at(text)) return false;
    ++next_;
    return true;
  }
  /// Places a node that spans from `first` to the last token read.
  ir::Node placed(ir::Node node, size_t at, size_t first) {
    node.flags |= ir::kRecovered;
    host_.place(node, at, first, next_ > first ? next_ - 1 : first);
    return node;
  }

  /// Deeper code is given up as lost, to bound the IR's nesting.
  static constexpr unsigned kMaxDepth = 200;

  const Tokens& tokens_;
  RecoveryHost& host_;
  size_t next_ = 0;
  unsigned depth_ = 0;
};

}  // namespace trainlint::frontend
