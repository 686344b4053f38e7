#include "analyzer/project/file_summary.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <span>

#include "analyzer/project/lexer.h"
#include "analyzer/support/text.h"

namespace trainlint::project {
namespace {

using Tokens = std::span<const Token>;

// Keys are "Class::member"; these two stand in the place of the class.
constexpr std::string_view kVariable = "<variable>";
constexpr std::string_view kSubclass = "<subclass>";

Symbol key_of(std::string_view owner, std::string_view name) {
  return symbol(std::string(owner).append("::").append(name));
}

bool has(Tokens tokens, std::string_view text) {
  return std::ranges::find(tokens, text, &Token::text) != tokens.end();
}

/// The tokens outside parentheses, brackets and template arguments, with their openers.
std::vector<Token> outermost(Tokens statement) {
  std::vector<Token> kept;
  int brackets = 0;
  int angles = 0;
  bool in_operator_name = false;
  for (const Token& token : statement) {
    const std::string_view text = token.text;
    if (in_operator_name && text != "(") continue;
    in_operator_name = text == "operator";
    if (brackets == 0 && text == "<") ++angles;
    if (brackets == 0 && angles == 0) kept.push_back(token);
    if (brackets == 0 && text == ">" && angles > 0) --angles;
    if (text == "(" || text == "[") ++brackets;
    if ((text == ")" || text == "]") && brackets > 0) --brackets;
  }
  return kept;
}

/// The X of `ifdef X`, `if X` or `if defined(X)`; 0 for any other line, and for a macro that the
/// compiler, LibTorch or CUDA may define.
Symbol required_macro(Tokens line) {
  std::vector<std::string_view> words;
  for (const Token& token : line) {
    if (token.text != "defined" && token.text != "(" && token.text != ")")
      words.push_back(token.text);
  }
  if (words.size() != 2 || words[0].ends_with("ndef") || words[0] == "else") return 0;
  const std::string_view macro = words[1];
  const auto has_prefix = [&](std::string_view prefix) { return macro.starts_with(prefix); };
  constexpr std::array kForeignPrefixes = {"_", "TORCH_VERSION", "AT_", "C10_", "CUDA"};
  const bool is_name = std::ranges::find(line, macro, &Token::text)->kind == TokenKind::kWord;
  return is_name && macro != "true" && std::ranges::none_of(kForeignPrefixes, has_prefix)
             ? symbol(macro)
             : 0;
}

/// Follows namespaces, classes and bodies closely enough to tell declarations from uses.
class Scanner {
 public:
  explicit Scanner(std::string_view source) : source_(source), lexer_(source) {}

  FileSummary run() && {
    for (Token token = lexer_.next(); token.kind != TokenKind::kEnd; token = lexer_.next()) {
      if (token.kind == TokenKind::kDirectiveStart) {
        read_directive();
      } else if (token.kind != TokenKind::kComment) {
        note_namespace(token);
        read_code(token);
      }
    }
    for (std::vector<Symbol>* symbols : {&summary_.definitions, &summary_.uses, &summary_.macros}) {
      std::ranges::sort(*symbols);
      symbols->erase(std::ranges::unique(*symbols).begin(), symbols->end());
    }
    summary_.size = source_.size();
    return std::move(summary_);
  }

 private:
  struct Scope {
    std::string_view class_name;
    bool is_file_local = false;
    size_t outer = 0;
  };
  struct Position {
    size_t scope = 0;  ///< Index into scopes_, which only grows.
    size_t body_depth = 0;
  };
  struct Branch {
    Position start;
    Symbol required_macro = 0;
  };

  [[nodiscard]] Scope scope() const { return scopes_[position_.scope]; }
  void enter(std::string_view class_name, bool is_file_local) {
    scopes_.push_back({class_name, is_file_local || scope().is_file_local, position_.scope});
    position_.scope = scopes_.size() - 1;
  }
  void use(const Token& token) {
    if (token.kind == TokenKind::kWord) summary_.uses.push_back(symbol(token.text));
  }

  void note_namespace(const Token& token) {
    const auto is_torch = [](std::string_view word) {
      return word == "torch" || word == "at" || word == "c10";
    };
    if ((token.text == "::" && is_torch(previous_)) ||
        (previous_ == "namespace" && is_torch(token.text))) {
      summary_.uses_torch = true;
    }
    previous_ = token.text;
  }

  void read_include() {
    const std::string_view name = lexer_.header_name();
    if (name.size() <= 2) return;
    const std::string_view spelling = name.substr(1, name.size() - 2);
    summary_.uses_torch = summary_.uses_torch || is_torch_header(spelling);
    summary_.includes.push_back({std::string(spelling), name.front() == '<',
                                 static_cast<uint32_t>(spelling.data() - source_.data())});
    for (const Branch& branch : branches_) {
      if (branch.required_macro != 0)
        summary_.includes.back().required_macros.push_back(branch.required_macro);
    }
  }

  void read_directive() {
    Token token = lexer_.next();
    const std::string_view name = token.text;
    if (name == "include") read_include();
    std::vector<Token> line;
    for (; token.kind != TokenKind::kDirectiveEnd; token = lexer_.next()) {
      if (token.kind != TokenKind::kComment) line.push_back(token);
    }
    // Each branch may open the same brace, so each starts from where the #if stood.
    if (name.starts_with("if")) branches_.push_back({position_, required_macro(line)});
    if (name.starts_with("el") && !branches_.empty()) {
      position_ = branches_.back().start;
      branches_.back().required_macro = required_macro(line);
    }
    if (name == "endif" && !branches_.empty()) branches_.pop_back();
    if (name != "define") return;
    if (line.size() > 1) summary_.macros.push_back(symbol(line[1].text));
    for (const Token& part : line) {
      note_namespace(part);
      use(part);
    }
  }

  void read_code(const Token& token) {
    const std::string_view text = token.text;
    if (position_.body_depth > 0) {
      use(token);
      if (text == "{") ++position_.body_depth;
      if (text == "}") --position_.body_depth;
    } else if (text == "{" && parentheses_ > 0) {
      position_.body_depth = 1;
    } else if (text == "{" || text == ";" || text == "}") {
      end_statement(text);
    } else if (text == ":" && is_access_label()) {
      statement_.clear();
    } else {
      if (text == "(") ++parentheses_;
      if (text == ")" && parentheses_ > 0) --parentheses_;
      statement_.push_back(token);
    }
  }

  [[nodiscard]] bool is_access_label() const {
    const std::string_view last = statement_.empty() ? "" : statement_.back().text;
    return last == "public" || last == "protected" || last == "private";
  }

  void end_statement(std::string_view closer) {
    const std::vector<Token> head = outermost(statement_);
    declared_.clear();
    if (closer == "}") {
      position_.scope = scope().outer;
    } else if (closer == ";") {
      if (!has(head, "using") && !has(head, "typedef")) read_declarators(head, /*has_body=*/false);
    } else if (has(head, "namespace")) {
      enter({}, head.back().text == "namespace");
    } else if (has(head, "extern") && head.back().kind == TokenKind::kLiteral) {
      enter({}, false);
    } else if (!read_class_head(head)) {
      read_declarators(head, /*has_body=*/true);
      position_.body_depth = 1;
    }
    for (const Token& token : statement_) {
      if (!std::ranges::binary_search(declared_, token.text.data())) use(token);
    }
    statement_.clear();
    parentheses_ = 0;
  }

  bool read_class_head(Tokens head) {
    const auto keyword = std::ranges::find_if(head, [](const Token& token) {
      return token.text == "class" || token.text == "struct" || token.text == "union";
    });
    if (keyword == head.end() || has(head, "enum") || has(head, "=")) return false;
    const auto colon = std::ranges::find(keyword, head.end(), ":", &Token::text);
    auto name = colon - 1;
    if (name->text == "final") --name;
    if (name->kind != TokenKind::kWord || name->text == "const") return false;
    declared_.push_back(name->text.data());
    const Symbol word = symbol(name->text);
    summary_.declarations.push_back({key_of(kSubclass, name->text), word, word, /*is_class=*/true});
    for (const Token& base : Tokens(colon, head.end())) {
      if (base.kind == TokenKind::kWord)
        summary_.subclasses.push_back(key_of(kSubclass, base.text));
    }
    enter(name->text, false);
    return true;
  }

  /// Macros make the true declarator hard to tell, so every candidate is recorded.
  void read_declarators(Tokens head, bool has_body) {
    const bool is_extern = has(head, "extern");
    const bool is_static = has(head, "static");
    bool is_function = false;
    for (size_t at = 0; at < head.size() && head[at].text != "=" && head[at].text != ":"; ++at) {
      if (head[at].kind != TokenKind::kWord) continue;
      const std::string_view next = at + 1 < head.size() ? head[at + 1].text : "=";
      const bool is_call = next == "(";
      is_function = is_function || is_call;
      if (!is_call && (is_function || (next != "=" && next != "[" && next != ","))) continue;
      const size_t start = at > 0 && head[at - 1].text == "~" ? at - 1 : at;
      const bool is_qualified = start >= 2 && head[start - 1].text == "::";
      declared_.push_back(head[at].text.data());
      const Declarator declarator{head[at].text, is_qualified ? head[start - 2].text : "", is_call};
      if (!scope().class_name.empty()) {
        if (!has_body) add_member(declarator, is_static, has(head, "friend"));
      } else if (!is_static && !scope().is_file_local && !(at == 0 && is_call)) {
        // Without a type before it, it is a macro such as TEST(...), and names nothing.
        add_free(declarator, has_body, is_extern);
      }
    }
  }

  struct Declarator {
    std::string_view name;
    std::string_view qualifier;
    bool has_parentheses;
  };

  void add_member(const Declarator& member, bool is_static, bool is_friend) {
    if (!member.has_parentheses && !is_static) return;
    const std::string_view owner = scope().class_name;
    summary_.declarations.push_back(
        {key_of(is_friend ? "" : owner, member.name), symbol(member.name), symbol(owner)});
  }

  void add_free(const Declarator& free, bool has_body, bool is_extern) {
    const Symbol word = symbol(free.name);
    std::vector<Symbol>& definitions = summary_.definitions;
    // The qualifier may be a class or a namespace, and "T x(y);" a function or a variable.
    if (!free.qualifier.empty()) definitions.push_back(key_of(free.qualifier, free.name));
    if (free.has_parentheses && has_body && !free.qualifier.empty()) {
      summary_.qualified_functions.push_back({symbol(free.qualifier), key_of("", free.name)});
      return;
    }
    if (free.has_parentheses && has_body) {
      definitions.push_back(key_of("", free.name));
      summary_.has_main = summary_.has_main || free.name == "main";
      return;
    }
    if (!is_extern) definitions.push_back(key_of(kVariable, free.name));
    if (free.has_parentheses || is_extern) {
      summary_.declarations.push_back(
          {key_of(free.has_parentheses ? "" : kVariable, free.name), word});
    }
    // An operator is used without being named.
    if (free.name == "operator") summary_.uses.push_back(word);
  }

  std::string_view source_;
  Lexer lexer_;
  FileSummary summary_;
  std::vector<Scope> scopes_{Scope{}};
  Position position_;
  std::vector<Branch> branches_;
  std::vector<Token> statement_;
  std::vector<const char*> declared_;  ///< The statement's tokens that are no uses, in order.
  size_t parentheses_ = 0;
  std::string_view previous_;
};

}  // namespace

Symbol symbol(std::string_view word) { return static_cast<Symbol>(text::hash(word)); }

FileSummary summarize(std::string_view source) { return Scanner(source).run(); }

bool is_torch_header(std::string_view spelling) {
  const size_t slash = spelling.find_first_of("/\\");
  if (slash == std::string_view::npos) return false;
  const llvm::StringRef folder = spelling.substr(0, slash);
  return folder.equals_insensitive("torch") || folder.equals_insensitive("ATen") || folder == "c10";
}

}  // namespace trainlint::project
