#include "rules/fixes/late_reads.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "analyzer/analysis/facts/calls.h"
#include "analyzer/ir/queries.h"
#include "rules/fixes/hazards.h"
#include "rules/fixes/late_plan.h"

namespace trainlint::rules::fixes {
namespace {

using analysis::BatchLoop;
using analysis::Facts;
using analysis::Operation;
using analysis::OpKind;
using ir::Kind;
using ir::Node;

class LateWriter {
 public:
  LateWriter(Editor& editor, const Statement& loop, const LatePlan& plan)
      : editor_(editor),
        text_(editor.source(loop.site)),
        loop_(loop),
        plan_(plan),
        needs_queue_(!plan.runs().empty()),
        queue_(fresh("reads")) {}

  void write() {
    if (needs_queue_) editor_.include(kRemediesHeader);
    const std::vector<Piece>& pieces = plan_.pieces();
    for (size_t piece = 0; piece < pieces.size(); ++piece) {
      if (plan_.is_late(piece) && plan_.is_repeatable(piece)) split_declaration(piece);
    }
    for (const std::vector<size_t>& run : plan_.runs()) write_lambda(run);
    std::set<std::pair<const Node*, std::string>> written;
    for (size_t piece = 0; piece < pieces.size(); ++piece) {
      if (!plan_.needs_catching_up(piece)) continue;
      std::vector<std::string> lines = declarations_for({piece});
      if (needs_queue_) lines.insert(lines.begin(), queue_ + ".finish();");
      const Node* scope = pieces[piece].block != nullptr ? pieces[piece].block : pieces[piece].node;
      std::erase_if(lines,
                    [&](const std::string& line) { return !written.emplace(scope, line).second; });
      if (!lines.empty()) insert_before(piece, lines);
    }
    if (needs_queue_) {
      editor_.surround(loop_, fmt::format("trainlint::LateReads {};", queue_),
                       queue_ + ".finish();");
    }
  }

 private:
  /// A repeatable declaration, in terms of the variables that now stand in its place.
  struct Repeated {
    std::string text;
    std::vector<std::string> variables;
  };

  [[nodiscard]] Site at(const Node& node) const { return moved_to(loop_.site, node); }
  Statement statement_at(size_t piece) {
    return editor_.statement_of(at(*plan_.pieces()[piece].node));
  }
  [[nodiscard]] bool is_tensor(const Node& node) const {
    return type_of(at(node)).kind == ir::TypeKind::kTensor;
  }

  [[nodiscard]] std::string new_line(const Statement& statement) const {
    if (!text_.starts_line(statement.begin)) return " ";
    return (text_.line_break(statement.begin) + text_.indentation(statement.begin)).str();
  }

  void insert_before(size_t index, const std::vector<std::string>& lines) {
    const Piece& piece = plan_.pieces()[index];
    if (piece.block == nullptr || !piece.node->has(ir::kMacro)) {
      const Statement statement = statement_at(index);
      editor_.surround(statement, llvm::join(lines, new_line(statement)), "");
      return;
    }
    // A macro is left alone, and nothing in a rare block is late, so its start does as well.
    const uint32_t start = piece.block->range.begin + 1;
    const std::string separator = new_line({.begin = text_.next_token(start)});
    editor_.replace(at(*piece.block), start, start, separator + llvm::join(lines, separator));
  }

  std::string fresh(const std::string& wanted) {
    // Another loop of the function may be fixed at the same time.
    const bool has_earlier = ir::contains(loop_.site.function->body, [&](const Node& node) {
      return (node.kind == Kind::kLoop || node.kind == Kind::kForEach) &&
             node.range.end <= loop_.begin &&
             ir::contains(node, [](const Node& call) { return call.name == "item"; });
    });
    const std::string stem = has_earlier && wanted == "reads"
                                 ? fmt::format("reads_{}", loop_.site.node->at.line)
                                 : wanted;
    const int count = ++names_[stem];
    return editor_.new_name(loop_.site, count == 1 ? stem : fmt::format("{}{}", stem, count));
  }

  std::string kept_value(const Node& node) {
    std::string text = editor_.text_of(at(node));
    if (!is_tensor(node)) return text;
    if (needs_queue_) return fmt::format("{}.fetch({})", queue_, text);
    const bool is_tight =
        is_call(node.kind) || node.kind == Kind::kLocal || node.kind == Kind::kField;
    return fmt::format("{}.detach().clone()", is_tight ? text : "(" + text + ")");
  }

  /// The text, with each of these expressions replaced by its name.
  [[nodiscard]] std::string renamed(
      uint32_t begin, uint32_t end,
      const std::map<uint32_t, std::pair<const Node*, std::string>>& names) const {
    std::string text;
    for (const auto& [offset, named] : names) {
      text += text_.slice(begin, offset).str() + named.second;
      begin = named.first->range.end;
    }
    return text + text_.slice(begin, end).str();
  }

  void split_declaration(size_t piece) {
    const Statement statement = statement_at(piece);
    Repeated& repeated = repeated_[piece];
    std::map<uint32_t, std::pair<const Node*, std::string>> names;
    std::vector<std::string> lines;
    for (const Node* part : plan_.pieces()[piece].fetched) {
      const std::string name =
          fresh(statement.site.node->name + (is_tensor(*part) ? "_tensor" : "_size"));
      names[part->range.begin] = {part, name};
      repeated.variables.push_back(name);
      lines.push_back(fmt::format("const auto {} = {};", name, kept_value(*part)));
    }
    repeated.text = renamed(statement.begin, statement.end, names);
    editor_.replace(statement.site, statement.begin, statement.end,
                    llvm::join(lines, new_line(statement)));
  }

  [[nodiscard]] bool is_named_by(size_t declaration, const std::vector<size_t>& users) const {
    return llvm::any_of(
        users, [&](size_t user) { return plan_.names(user, *plan_.pieces()[declaration].node); });
  }

  [[nodiscard]] std::vector<std::string> declarations_for(const std::vector<size_t>& users) const {
    std::vector<std::string> lines;
    for (const auto& [piece, repeated] : repeated_) {
      if (is_named_by(piece, users)) lines.push_back(repeated.text);
    }
    return lines;
  }

  [[nodiscard]] bool is_binding(const Node& local) const {
    return ir::contains(loop_.site.function->body, [&](const Node& node) {
      return node.kind == Kind::kUnpack &&
             llvm::any_of(llvm::drop_begin(node.children),
                          [&](const Node& part) { return part.slot() == local.slot(); });
    });
  }

  void write_lambda(const std::vector<size_t>& run) {
    llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> captures;
    captures.insert("&");
    std::map<uint32_t, std::pair<const Node*, std::string>> names;
    for (const size_t piece : run) {
      const std::vector<const Node*> copied = plan_.copied_by(piece);
      for (const Node* local : copied) {
        // Before C++20 a lambda cannot capture a structured binding by its name alone.
        captures.insert(is_binding(*local) ? fmt::format("{0} = {0}", local->name) : local->name);
      }
      for (const Node* part : plan_.pieces()[piece].fetched) {
        const std::string name =
            part->kind == Kind::kLocal ? part->name : fresh(is_tensor(*part) ? "value" : "count");
        names[part->range.begin] = {part, name};
        captures.insert(fmt::format("{} = {}", name, kept_value(*part)));
      }
    }
    for (const auto& [piece, repeated] : repeated_) {
      if (is_named_by(piece, run)) captures.insert_range(repeated.variables);
    }
    const Statement first = statement_at(run.front());
    const Statement last = statement_at(run.back());
    std::string body = renamed(first.begin, last.end, names);
    const std::string outer = new_line(first);
    const std::string inner = outer == " " ? outer : outer + indentation_step(first);
    if (body.find("R\"") == std::string::npos && body.find("\\\n") == std::string::npos &&
        outer != " ") {
      for (size_t at = body.find(outer); at != std::string::npos;
           at = body.find(outer, at + inner.size())) {
        body.replace(at, outer.size(), inner);
      }
    }
    std::vector<std::string> lines = declarations_for(run);
    lines.push_back(std::move(body));
    editor_.replace(first.site, first.begin, last.end,
                    fmt::format("{}.later([{}] {{{}{}{}}});", queue_, llvm::join(captures, ", "),
                                inner, llvm::join(lines, inner), outer));
  }

  [[nodiscard]] std::string indentation_step(const Statement& statement) const {
    const llvm::StringRef step =
        text_.indentation(loop_.site.function->body.children.front().range.begin)
            .substr(text_.indentation(loop_.site.function->body.range.end - 1).size());
    return step.empty() || step.size() > text_.indentation(statement.begin).size() ? "  "
                                                                                   : step.str();
  }

  Editor& editor_;
  const SourceText& text_;
  Statement loop_;
  const LatePlan& plan_;
  std::map<std::string, int> names_;
  bool needs_queue_;
  std::string queue_;
  std::map<size_t, Repeated> repeated_;
};

std::optional<size_t> piece_of(const LatePlan& plan, const Facts& facts, const BatchLoop& step,
                               const Operation& read) {
  const Site seen = seen_from(facts, step.scope, read.site, read.scope);
  std::optional<size_t> innermost;
  for (const auto& [index, piece] : llvm::enumerate(plan.pieces())) {
    if (lies_in(seen, moved_to(seen, *piece.node))) innermost = index;
  }
  return innermost;
}

/// The plan is the same for each read that it covers, so their fixes are too.
void plan_and_write(Editor& editor, const BatchLoop& step, const Operation& read,
                    llvm::ArrayRef<const Operation*> reads, bool keep_rare_whole) {
  const Facts& facts = editor.facts();
  const Site& site = facts.scope(step.scope).site;
  const Statement loop = editor.statement_of(site);
  LatePlan plan(editor, loop, pieces_of(editor, site, keep_rare_whole));
  const std::optional<size_t> own = piece_of(plan, facts, step, read);
  if (!own) withhold("the read was not found in the loop's text", read.site);
  LatePlan(plan).put_off(*own);
  for (const Operation* other : reads) {
    const std::optional<size_t> piece = piece_of(plan, facts, step, *other);
    try {
      if (piece && !plan.is_late(*piece)) plan.put_off(*piece);
    } catch (const Withheld&) {
      if (other == &read) throw;
    }
  }
  plan.put_off(*own);
  LateWriter(editor, loop, plan).write();
}

}  // namespace

void read_late(Editor& editor, const BatchLoop& step, const Operation& read,
               llvm::function_ref<bool(const Operation&)> has_other_fix) {
  const Facts& facts = editor.facts();
  editor.describe("Use the value once it has arrived", Changes::kNothing);
  const Site& loop = facts.scope(step.scope).site;
  if (!step.is_seen || (loop.node->kind != Kind::kLoop && loop.node->kind != Kind::kForEach)) {
    withhold("the step's loop is not in the project's own code", read.site);
  }
  const SourceText& text = editor.source(loop);
  const ir::Range& range = loop.node->range;
  if (text.has_directive(range.begin, range.end) ||
      ir::contains(*loop.node, [](const Node& node) { return node.kind == Kind::kLost; })) {
    withhold("part of the loop was not read, and may use the value", loop);
  }
  if (llvm::is_contained(words_between(text, loop.function->body.range.begin, range.end), "goto")) {
    withhold("a 'goto' may leave the loop", loop);
  }
  require_nothing_to_rely_on_waits(facts, step);
  // Only the late statements need to be understood; the loop just gets a line on either side.
  for (const Node* outer : path_to(loop)) {
    if (outer->range == range) editor.accept_recovered(moved_to(loop, *outer));
  }

  std::vector<const Operation*> reads;
  for (const Operation* other : step.operations) {
    if (is_read_of_number(facts, *other) && other->wait != analysis::Wait::kNone &&
        facts.runs_on_every_pass(*other, step.scope) && !has_other_fix(*other)) {
      reads.push_back(other);
    }
  }
  try {
    Editor trial = editor;
    plan_and_write(trial, step, read, reads, /*keep_rare_whole=*/false);
  } catch (const Withheld&) {
    plan_and_write(editor, step, read, reads, /*keep_rare_whole=*/true);
    return;
  }
  plan_and_write(editor, step, read, reads, /*keep_rare_whole=*/false);
}

bool is_read_of_number(const Facts& facts, const Operation& wait) {
  const auto is_item = [&](analysis::OpId id) {
    return facts.operation(id).has(torch::kReadsElement);
  };
  return wait.has(torch::kReadsElement) ||
         (wait.kind == OpKind::kDownload && !facts.users(wait).empty() &&
          llvm::all_of(facts.users(wait), is_item));
}

}  // namespace trainlint::rules::fixes
