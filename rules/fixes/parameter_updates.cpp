#include "rules/fixes/parameter_updates.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <string>
#include <vector>

#include "analyzer/analysis/facts/calls.h"
#include "analyzer/analysis/facts/host_values.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"
#include "rules/fixes/hazards.h"

namespace trainlint::rules::fixes {
namespace {

using analysis::Facts;
using analysis::Operation;
using analysis::ScopeId;
using ir::Kind;
using ir::Node;
using torch::is_one_of;

constexpr std::string_view kOtherShape =
    "the loop does more than blend two lists, clamp one or zero one";

/// A tensor times a number; without a number, the tensor itself.
struct Term {
  std::string tensor;
  const Node* factor = nullptr;
};
using Sum = std::vector<Term>;

/// Reads in-place statements as `target = sum of terms`.
class UpdateReader {
 public:
  UpdateReader(Editor& editor, const Site& loop) : editor_(editor), loop_(loop) {}

  [[nodiscard]] const std::string& target() const { return target_; }
  [[nodiscard]] const Sum& value() const { return value_; }

  void read(const Node& written) {
    const Node& node = as_written(written);
    const bool writes = node.kind == Kind::kAssign ||
                        (node.kind == Kind::kMethodCall && torch::is_in_place_form(node.name));
    if (!writes) {
      const std::string tensor = element(node);
      if (target_.empty()) value_ = {{target_ = tensor}};
      if (tensor != target_) fail();
      return;
    }
    read(node.children[0]);
    const llvm::ArrayRef<Node> given = llvm::ArrayRef(node.children).drop_front();
    const bool is_first = value_.size() == 1 && value_[0].factor == nullptr;
    if (is_one_of(node.name, "mul_ *=") && given.size() == 1) {
      value_ = times(value_, given[0]);
    } else if (is_one_of(node.name, "add_ +=") && !given.empty()) {
      llvm::append_range(value_,
                         given.size() == 1 ? sum(given[0]) : times(sum(given[0]), given[1]));
    } else if (node.name == "copy_" && given.size() == 1 && is_first) {
      value_ = sum(given[0]);
    } else if (node.name == "lerp_" && given.size() == 2 && is_first) {
      value_ = times(sum(given[0]), given[1]);
      is_interpolation_ = true;
    } else {
      fail();
    }
  }

  [[nodiscard]] bool is_interpolation() const { return is_interpolation_; }

  /// The text of a tensor that is only picked from a list, or is the gradient of one.
  std::string element(const Node& written) {
    const Node* node = &as_written(written);
    while (node->kind == Kind::kMethodCall && is_one_of(node->name, "data detach variable_data")) {
      node = &as_written(node->children[0]);
    }
    const auto computes = [&](const Node& part) {
      const bool has_tensor_operand = llvm::any_of(part.children, [&](const Node& operand) {
        return type_of(moved_to(loop_, operand)).kind == ir::TypeKind::kTensor;
      });
      return !part.signature.empty() || is_one_of(part.name, "++ --") ||
             (has_tensor_operand && !is_one_of(part.name, "grad mutable_grad"));
    };
    const Site site = moved_to(loop_, *node);
    if (type_of(site).kind != ir::TypeKind::kTensor || ir::contains(*node, computes)) fail();
    const std::string text = editor_.text_of(site);
    return node->kind == Kind::kUnary ? "(" + text + ")" : text;
  }

 private:
  [[noreturn]] void fail() const { withhold(kOtherShape, loop_); }

  [[nodiscard]] bool is_number(const Node& node) const {
    return ir::is_number(type_of(moved_to(loop_, number_as_written(moved_to(loop_, node)))).kind);
  }

  [[nodiscard]] Sum times(Sum terms, const Node& factor) const {
    if (terms.size() != 1 || terms[0].factor != nullptr || !is_number(factor)) fail();
    terms[0].factor = &number_as_written(moved_to(loop_, factor));
    return terms;
  }

  Sum sum(const Node& written) {
    const Node& node = as_written(written);
    const bool is_operator = node.kind == Kind::kBinary || node.kind == Kind::kMethodCall;
    if (is_operator && is_one_of(node.name, "+ add") && node.children.size() == 2) {
      Sum terms = sum(node.children[0]);
      llvm::append_range(terms, sum(node.children[1]));
      return terms;
    }
    if (is_operator && is_one_of(node.name, "* mul") && node.children.size() == 2) {
      const size_t number = is_number(node.children[0]) ? 0 : 1;
      return times(sum(node.children[1 - number]), node.children[number]);
    }
    return {{element(node)}};
  }

  Editor& editor_;
  Site loop_;
  std::string target_;
  Sum value_;
  bool is_interpolation_ = false;
};

class Gathering {
 public:
  Gathering(Editor& editor, ScopeId scope)
      : editor_(editor),
        facts_(editor.facts()),
        scope_(scope),
        loop_(editor.statement_of(facts_.scope(scope).site)),
        values_(facts_, scope),
        targets_(name_for("targets")) {}

  void run() {
    const std::vector<Statement> updates = find_updates();
    const Node& first = *updates.front().site.node;
    if (updates.size() == 1 && first.kind == Kind::kMethodCall &&
        is_one_of(first.name, "clamp_ zero_")) {
      limit(updates.front());
    } else {
      blend(updates);
    }
  }

 private:
  /// Several loops of one function may be fixed at once, so all but the first add their line.
  [[nodiscard]] std::string name_for(const std::string& list) const {
    const Site& own = facts_.scope(scope_).site;
    const bool has_earlier = ir::contains(own.function->body, [&](const Node& node) {
      return (node.kind == Kind::kLoop || node.kind == Kind::kForEach) &&
             node.range.end <= own.node->range.begin;
    });
    return editor_.new_name(own,
                            has_earlier ? fmt::format("{}_{}", list, own.node->at.line) : list);
  }

  std::vector<Statement> find_updates() {
    std::vector<Statement> updates;
    for (const Operation& operation : operations_in(facts_, scope_)) {
      if (operation.does(torch::Work::kView) || operation.kind == analysis::OpKind::kZeroGrad)
        continue;
      if (call_around(facts_, operation.scope) != call_around(facts_, scope_) ||
          facts_.loop_around(operation.scope) != scope_) {
        withhold(kOtherShape, operation.site);
      }
      if (operation.modes.grad && operation.result.needs_grad && !operation.is_in_place) {
        withhold("autograd records the update", operation.site);
      }
      has_parameters_ = has_parameters_ || operation.has_weights;
      const Statement statement = editor_.statement_of(operation.site);
      if (!updates.empty() && statement.site.node == updates.back().site.node) continue;
      const bool follows_on =
          updates.empty() || (statement.block == updates.back().block &&
                              statement.site.node == updates.back().site.node + 1);
      if (!follows_on || !statement.site.node->has(ir::kDiscarded))
        withhold(kOtherShape, statement.site);
      updates.push_back(statement);
    }
    return updates;
  }

  /// A number that will be written after the loop.
  std::string number(const Node& written) {
    const Site site = moved_to(loop_.site, number_as_written(moved_to(loop_.site, written)));
    const auto is_declared_inside = [&](const Node& name) {
      return name.kind == Kind::kLocal && ir::contains(*loop_.site.node, [&](const Node& node) {
               return node.kind == Kind::kDeclare && node.slot() == name.slot();
             });
    };
    if (!is_number(type_of(site).kind) || ir::contains(*site.node, is_declared_inside) ||
        values_.of(site, scope_) != analysis::Steadiness::kSteady) {
      withhold("a number may differ from one parameter to the next", site);
    }
    return editor_.text_of(site);
  }

  /// Whether `whole` is written as one minus `part`.
  bool is_rest(const Node& whole, const Node& part) {
    if (whole.kind == Kind::kNumber && part.kind == Kind::kNumber) {
      return std::abs(whole.number + part.number - 1) < 1e-7;
    }
    return whole.kind == Kind::kBinary && whole.name == "-" &&
           whole.children[0].kind == Kind::kNumber && whole.children[0].number == 1 &&
           number(whole.children[1]) == number(part);
  }

  void limit(const Statement& update) {
    const Node& call = *update.site.node;
    if (facts_.run().libtorch < torch::Version{2, 1})
      withhold("it needs LibTorch 2.1", update.site);
    std::string calls = fmt::format("at::_foreach_zero_({});", targets_);
    if (call.name == "clamp_") {
      if (call.children.size() != 3) withhold(kOtherShape, update.site);
      calls = fmt::format("at::_foreach_clamp_min_({0}, {1}); at::_foreach_clamp_max_({0}, {2});",
                          targets_, number(call.children[1]), number(call.children[2]));
    }
    editor_.replace(update.site,
                    fmt::format("{}.push_back({}.detach())", targets_,
                                UpdateReader(editor_, loop_.site).element(call.children[0])));
    editor_.surround(loop_, fmt::format("std::vector<torch::Tensor> {};", targets_),
                     fmt::format("if (!{}.empty()) {{ {} }}", targets_, calls));
  }

  void blend(const std::vector<Statement>& updates) {
    editor_.include(kRemediesHeader);
    UpdateReader reader(editor_, loop_.site);
    for (const Statement& update : updates) reader.read(*update.site.node);
    Sum terms = reader.value();
    if (terms.size() == 2 && terms[0].tensor == reader.target()) std::swap(terms[0], terms[1]);
    const Term& source = terms[0];
    const Node* kept =
        terms.size() == 2 && terms[1].tensor == reader.target() ? terms[1].factor : nullptr;
    const bool is_whole = reader.is_interpolation() ? terms.size() == 1 : kept != nullptr;
    if (!is_whole || source.factor == nullptr || source.tensor == reader.target()) {
      withhold(kOtherShape, loop_.site);
    }
    if (!has_parameters_) withhold("buffers may hold integers, which blend otherwise", loop_.site);
    const bool gives_decay = kept != nullptr && is_rest(*source.factor, *kept);
    if (kept != nullptr && !gives_decay && !is_rest(*kept, *source.factor)) {
      withhold("the two factors are not known to add up to 1", loop_.site);
    }
    const std::string sources = name_for("sources");
    const Statement& first = updates.front();
    const std::string pushes = fmt::format("{}.push_back({}); {}.push_back({});", targets_,
                                           reader.target(), sources, source.tensor);
    editor_.replace(first.site, first.begin, first.end,
                    first.block != nullptr ? pushes : "{ " + pushes + " }");
    for (const Statement& update : llvm::drop_begin(updates)) editor_.remove(update);
    editor_.surround(loop_, fmt::format("std::vector<torch::Tensor> {}, {};", targets_, sources),
                     fmt::format("trainlint::{}({}, {}, {});",
                                 gives_decay ? "update_moving_average" : "soft_update", targets_,
                                 sources, number(gives_decay ? *kept : *source.factor)));
  }

  Editor& editor_;
  const Facts& facts_;
  ScopeId scope_;
  Statement loop_;
  analysis::LoopValues values_;
  std::string targets_;
  bool has_parameters_ = false;
};

}  // namespace

void update_all_at_once(Editor& editor, ScopeId loop) {
  editor.describe("Update all the parameters in a few launches", Changes::kRounding);
  const Site& site = editor.facts().scope(loop).site;
  const SourceText& text = editor.source(site);
  const ir::Range& range = site.node->range;
  const auto leaves = [](const Node& node) {
    return node.kind == Kind::kReturn || node.kind == Kind::kLost;
  };
  if (ir::contains(*site.node, leaves) || text.has_directive(range.begin, range.end) ||
      llvm::is_contained(words_between(text, site.function->body.range.begin, range.end), "goto")) {
    withhold("the loop may be left before the update, or was not read whole", site);
  }
  Gathering(editor, loop).run();
}

}  // namespace trainlint::rules::fixes
