#include "rules/fixes/attention.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <string>
#include <vector>

#include "analyzer/analysis/facts/attention.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"
#include "rules/fixes/aliasing.h"
#include "rules/fixes/hazards.h"

namespace trainlint::rules::fixes {
namespace {

using analysis::Facts;
using analysis::Operation;
using ir::Kind;
using ir::Node;
using torch::is_one_of;

constexpr std::string_view kTitle = "Use scaled_dot_product_attention";

/// From the last product back to the first. Each stage may be followed only by later ones.
enum class Stage : uint8_t { kDropout, kSoftmax, kMask, kScale };

/// Reads the expressions and statements that lead to the weights, last to first.
class AttentionReader {
 public:
  AttentionReader(Editor& editor, const std::vector<const Operation*>& chain)
      : editor_(editor),
        chain_(chain),
        last_(editor.statement_of(chain.back()->site)),
        position_(last_.site.node) {}

  void rewrite() {
    const Site& product = chain_.back()->site;
    if (!is_product(*product.node) || last_.block == nullptr) fail(*product.node);
    read(product.node->children[0], Stage::kDropout);
    require_nothing_else_involved();
    if (!dropout_.empty()) editor_.describe(std::string(kTitle), Changes::kState);
    std::string mask = mask_.empty() ? "{}" : mask_;
    if (!mask_condition_.empty()) {
      mask = fmt::format("({}) ? c10::make_optional({}) : c10::nullopt", mask_condition_, mask_);
    }
    editor_.replace(product, fmt::format("torch::scaled_dot_product_attention({}, {}, {}, {}, {}, "
                                         "/*is_causal=*/false, /*scale=*/{})",
                                         query_, key_, text(product.node->children[1]), mask,
                                         dropout_.empty() ? "0.0" : dropout_, "1.0" + scale_));
    for (const Node* statement : consumed_) editor_.remove(editor_.statement_of(at(*statement)));
  }

 private:
  [[nodiscard]] Site at(const Node& node) const { return moved_to(last_.site, node); }
  [[noreturn]] void fail(const Node& node) const {
    withhold("the attention is not one straight run of the usual operators", at(node));
  }
  std::string text(const Node& node) {
    quoted_.push_back(&node);
    return editor_.text_of(at(number_as_written(at(node))));
  }
  /// So that a method can be called on it.
  std::string operand(const Node& node) {
    const Node& written = number_as_written(at(node));
    const bool is_tight = is_call(written.kind) || written.kind == Kind::kLocal ||
                          written.kind == Kind::kField || written.kind == Kind::kNumber ||
                          written.kind == Kind::kGlobal;
    return is_tight ? text(node) : "(" + text(node) + ")";
  }
  [[nodiscard]] bool is_number(const Node& node) const {
    return ir::is_number(type_of(at(number_as_written(at(node)))).kind);
  }
  static bool is_product(const Node& node) {
    return node.has(ir::kLibrary) && is_one_of(torch::leaf_of(node.name), "matmul bmm") &&
           node.children.size() == 2;
  }
  [[nodiscard]] const Operation& operation_at(const Node& node) const {
    const auto link =
        llvm::find_if(chain_, [&](const Operation* known) { return known->site.node == &node; });
    if (link == chain_.end()) fail(node);
    return **link;
  }

  void read(const Node& written, Stage stage) {
    const Node& node = as_written(written);
    const std::string_view name = torch::leaf_of(node.name);
    const llvm::ArrayRef<Node> parts = node.children;
    if (node.kind == Kind::kLocal) {
      read_variable(node, stage);
    } else if (stage == Stage::kDropout && read_dropout(node)) {
      return;
    } else if (stage <= Stage::kSoftmax) {
      const bool is_layer =
          parts.size() == 2 && type_of(at(parts[0])).name == "torch::nn::SoftmaxImpl";
      if (name != "softmax" || parts.size() != 2 || is_layer) fail(node);
      const Operation& softmax = operation_at(node);
      const Node& axis = as_written(parts[1]);
      const Node& number =
          axis.kind == Kind::kConstruct && axis.children.size() == 1 ? axis.children[0] : axis;
      const bool is_last =
          (number.name == "-" && number.children.size() == 1 && number.children[0].number == 1) ||
          (number.kind == Kind::kNumber && number.number == 2 && chain_.front()->name == "bmm") ||
          (number.kind == Kind::kNumber && number.number + 1 == softmax.input.rank);
      if (!is_last) withhold("the softmax is not known to be over the last axis", at(node));
      read(parts[0], Stage::kMask);
    } else if (stage == Stage::kMask && is_one_of(name, "masked_fill masked_fill_") &&
               parts.size() == 3) {
      read_filled_mask(node);
      read(parts[0], Stage::kScale);
    } else if (stage == Stage::kMask && is_one_of(name, "+ += add add_") && parts.size() == 2 &&
               !is_number(parts[1])) {
      const std::string bias = operand(parts[1]);
      read(parts[0], Stage::kScale);
      if (!is_name_of_query_)
        withhold("the mask's dtype cannot be matched to the queries'", at(node));
      mask_ = fmt::format("torch::atleast_2d({}.to({}.scalar_type()))", bias, query_);
    } else if (is_one_of(name, "* / *= /= mul div mul_ div_") && parts.size() == 2) {
      const bool divides = name.starts_with('/') || name.starts_with("div");
      const size_t number = name == "*" && is_number(parts[0]) ? 0 : 1;
      if (!is_number(parts[number])) withhold("the scale is a tensor", at(node));
      scale_ += (divides ? " / " : " * ") + operand(parts[number]);
      read(parts[1 - number], Stage::kScale);
    } else if (is_product(node) && &node == chain_.front()->site.node) {
      read_product(node);
    } else {
      fail(node);
    }
  }

  bool read_dropout(const Node& node) {
    const llvm::ArrayRef<Node> parts = node.children;
    if (node.name == "at::dropout" && parts.size() == 3) {
      dropout_ = fmt::format("{} ? {} : 0.0", operand(parts[2]), operand(parts[1]));
      read(parts[0], Stage::kSoftmax);
      return true;
    }
    if (node.kind != Kind::kMethodCall || parts.size() != 2 || !is_name(parts[0]) ||
        type_of(at(parts[0])).name != "torch::nn::DropoutImpl" ||
        type_of(at(parts[0])).wrapper == ir::Wrapper::kNone) {
      return false;
    }
    dropout_ = fmt::format("{0}->is_training() ? {0}->options.p() : 0.0", operand(parts[0]));
    read(parts[1], Stage::kSoftmax);
    return true;
  }

  void read_filled_mask(const Node& node) {
    const Node& fill = number_as_written(at(node.children[2]));
    const Node& size = fill.name == "-" && fill.children.size() == 1 ? fill.children[0] : fill;
    constexpr double kNegligible = 1e4;
    const bool is_negative = &size != &fill;
    const bool is_infinite = is_negative && (size.name.ends_with("::infinity") ||
                                             size.name.starts_with("__builtin_inf") ||
                                             size.name.starts_with("__builtin_huge_val"));
    const bool is_large =
        (is_negative && (size.number >= kNegligible || size.name.ends_with("::max"))) ||
        fill.name.ends_with("::lowest");
    if (!is_infinite && !(is_large && is_causal_mask(editor_.facts(), operation_at(node)))) {
      withhold("a row that is masked whole gets even weights now, and would get none", at(node));
    }
    mask_ = fmt::format("torch::atleast_2d({}.logical_not())", operand(node.children[1]));
  }

  void read_product(const Node& node) {
    query_ = text(node.children[0]);
    is_name_of_query_ = is_name(node.children[0]);
    const Node& keys = as_written(node.children[1]);
    std::string axes;
    if (keys.kind == Kind::kMethodCall && keys.name == "transpose" && keys.children.size() == 3) {
      axes = editor_.text_of(at(keys.children[1])) + "," + editor_.text_of(at(keys.children[2]));
    }
    const bool swaps_last = is_one_of(axes, "-2,-1 -1,-2") ||
                            (is_one_of(axes, "1,2 2,1") && torch::leaf_of(node.name) == "bmm");
    key_ = swaps_last ? text(keys.children[0]) : operand(keys) + ".transpose(-2, -1)";
  }

  /// Goes on at the nearest earlier statement that gives the variable its value.
  void read_variable(const Node& variable, Stage stage) {
    variables_.push_back(variable.slot());
    links_.push_back(&variable);
    require_no_use_in_idle_macro(editor_, at(*last_.block), variable.name);
    const auto is_it = [&](const Node& node) {
      return (node.kind == Kind::kLocal || node.kind == Kind::kDeclare) &&
             node.slot() == variable.slot();
    };
    do {
      if (position_ == last_.block->children.data()) fail(variable);
      --position_;
    } while (!ir::contains(*position_, is_it));
    consumed_.push_back(position_);
    const Node* statement = position_;
    const bool is_optional =
        statement->kind == Kind::kIf && statement->children[2].kind == Kind::kEmpty;
    if (is_optional) {
      if (stage != Stage::kMask || !mask_condition_.empty()) fail(*statement);
      mask_condition_ = text(statement->children[0]);
      statement = &statement->children[1];
      if (statement->kind == Kind::kBlock && statement->children.size() == 1)
        statement = statement->children.data();
    }
    if (statement->children.empty() || !(is_it(*statement) || is_it(statement->children[0])))
      fail(*statement);
    const Node* value = statement;
    if (statement->kind == Kind::kDeclare) {
      value = statement->children.data();
    } else if (statement->name == "=") {
      links_.push_back(statement->children.data());
      value = &statement->children[1];
    } else if (statement->kind != Kind::kAssign && !torch::is_in_place_form(statement->name)) {
      fail(*statement);
    }
    const Node& step = as_written(*value);
    const bool only_masks =
        is_one_of(torch::leaf_of(step.name), "masked_fill masked_fill_ + += add add_") &&
        is_it(as_written(step.children[0]));
    if (is_optional && !only_masks) fail(*statement);
    read(*value, stage);
  }

  /// All that is quoted will be evaluated in the last statement.
  void require_nothing_else_involved() {
    const auto is_stray = [&](const Site& site) {
      const Node& node = *site.node;
      const auto is_consumed = [&](const Node* statement) { return statement == &node; };
      const bool is_variable = llvm::is_contained(variables_, node.slot());
      return node.kind == Kind::kLocal
                 ? is_variable && !llvm::is_contained(links_, &node)
                 : node.kind == Kind::kDeclare && is_variable && !node.children.empty() &&
                       llvm::none_of(consumed_, is_consumed);
    };
    withhold_at("a variable for the scores or weights serves something else too",
                find_in_function(last_.site, is_stray));
    const auto has_effect = [](const Node& node) {
      return node.kind == Kind::kAssign || is_one_of(node.name, "++ -- std::move") ||
             (is_call(node.kind) && torch::is_in_place_form(node.name));
    };
    for (const Node* part : quoted_) {
      if (ir::contains(*part, has_effect)) fail(*part);
    }
    for (const Node* between = position_; between != last_.site.node; ++between) {
      if (llvm::is_contained(consumed_, between)) continue;
      const auto is_hidden = [&](const Node& node) {
        return node.name == between->name && node.slot() != between->slot();
      };
      if (between->kind != Kind::kDeclare || ir::contains(*between, has_effect) ||
          llvm::any_of(quoted_, [&](const Node* part) { return ir::contains(*part, is_hidden); })) {
        fail(*between);
      }
    }
  }

  Editor& editor_;
  const std::vector<const Operation*>& chain_;
  Statement last_;
  const Node* position_;
  std::vector<const Node*> consumed_;  ///< Statements.
  std::vector<const Node*> quoted_;    ///< Expressions that the new call repeats.
  std::vector<const Node*> links_;     ///< The uses of `variables_` that join the stages.
  std::vector<uint32_t> variables_;
  std::string query_;
  std::string key_;
  std::string scale_;
  std::string mask_;
  std::string mask_condition_;
  std::string dropout_;
  bool is_name_of_query_ = false;
};

/// The fused call is stricter than the products about its operands.
void require_fitting_shapes(const Facts& facts, const std::vector<const Operation*>& chain) {
  for (const Operation* product : {chain.front(), chain.back()}) {
    for (const analysis::OpId id : product->operands) {
      if (facts.operation(id).result.rank == 1)
        withhold("the fused call takes no vector", product->site);
    }
  }
  const analysis::Tensor& scores = chain.front()->result;
  const analysis::Tensor& weights = chain[chain.size() - 2]->result;
  bool grows = scores.rank >= 0 && weights.rank > scores.rank;
  for (int64_t axis = -1; axis >= -scores.rank; --axis)
    grows = grows || scores.size(axis).differs_from(weights.size(axis));
  if (grows) withhold("the mask is larger than the scores", chain.back()->site);
}

/// The fused kernels keep their result for the backward pass, and lay it out as the queries are.
void require_result_left_alone(const Facts& facts, const Operation& product) {
  withhold_at("the result is changed in place, and the fused kernels need it for the gradient",
              write_through(facts, product));
  facts.follow(product, [&](const Operation& user) {
    if (is_one_of(user.name, "view view_as") || user.kind == analysis::OpKind::kRawAccess)
      withhold("this needs a contiguous result, which the fused kernels may not give", user.site);
    return (user.does(torch::Work::kView) || user.does(torch::Work::kElementwise)) &&
           user.tensor_count == 1 && !is_one_of(user.name, "contiguous reshape flatten");
  });
}

}  // namespace

void fuse_attention(Editor& editor, const Operation& softmax) {
  const Facts& facts = editor.facts();
  editor.describe(std::string(kTitle), Changes::kRounding);
  if (facts.run().libtorch < torch::Version{2, 1}) withhold("it needs LibTorch 2.1", softmax.site);
  require_no_hidden_code(editor, softmax.site);
  for (const Operation& operation : facts.run().operations) {
    if (operation.kind == analysis::OpKind::kGrad) {
      withhold("the fused kernels have no second derivative, which the program may take",
               operation.site);
    }
    if (operation.site.node != softmax.site.node) continue;
    const analysis::Attention attention = attention_round(facts, operation);
    if (attention.chain.empty())
      withhold("on another path " + std::string(attention.objection), softmax.site);
    for (const Operation* link : attention.chain) {
      if (link->site.function != softmax.site.function) {
        withhold("the attention is spread over several functions", link->site);
      }
    }
    require_fitting_shapes(facts, attention.chain);
    require_result_left_alone(facts, *attention.chain.back());
    // Its objections count for each run of the code; the edits are the same.
    AttentionReader(editor, attention.chain).rewrite();
  }
}

}  // namespace trainlint::rules::fixes
