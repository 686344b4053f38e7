#include <fmt/format.h>

#include "analyzer/analysis/facts/gradient_flow.h"
#include "rules/reporter.h"
#include "rules/shape_notes.h"

namespace trainlint::rules {
namespace {

using analysis::Misfit;

/// Whether the column was made from a vector for this very purpose, as for pairwise distances.
bool is_made_to_broadcast(const Facts& facts, const Operation& operation, const Misfit& misfit) {
  const Operation* source = source_of_shape(facts, misfit.first);
  if (source == nullptr || source->op == nullptr) return false;
  const bool adds_axis =
      source->op->shape == torch::ShapeRule::kNewAxis || source->detail.is<analysis::Indexing>();
  const bool is_of_same_vector =
      source->does(Work::kView) && source->input.origin != 0 &&
      source_of_shape(facts, source->input) == source_of_shape(facts, misfit.second);
  return is_of_same_vector || (adds_axis && source->site.statement == operation.site.statement);
}

/// Whether the square goes on to meet a true matrix, as for distances between all pairs:
///     auto distances = column_of_norms + row_of_norms - 2 * x.mm(y.t());
bool meets_matrix(const Facts& facts, const Operation& square) {
  const auto is_matrix = [&](analysis::OpId id) {
    const Operation* source = source_of_shape(facts, facts.operation(id).result);
    return source->layer() == LayerKind::kProduct && source->result.rank == 2 &&
           !source->result.size(0).is(1) && !source->result.size(1).is(1);
  };
  const auto broadcasts = [](const Operation& user) {
    return user.op != nullptr && user.op->shape == torch::ShapeRule::kBroadcast;
  };
  const auto has_matrix = [&](const Operation& user) {
    return broadcasts(user) && llvm::any_of(user.operands, is_matrix);
  };
  return facts.reaches(square, has_matrix, broadcasts);
}

Silence judge(Reporter& reporter, const Operation& operation, const Misfit& misfit) {
  const Facts& facts = reporter.facts();
  const analysis::Dim rows = misfit.first.size(-2);
  const bool is_loss = operation.layer() == LayerKind::kLoss;
  if (is_made_to_broadcast(facts, operation, misfit)) return "the axis is added on purpose";
  const Operation* source = source_of_shape(facts, misfit.first);
  // A pick from each row is one too: `values.gather(1, actions)`.
  const bool is_model_output =
      source != nullptr &&
      (source->layer() == LayerKind::kLinear ||
       (source->op == torch::find_operator("gather") && source->result.is_activation));
  const bool are_equally_long = rows.is_known() && rows == misfit.second.size(0);
  if (misfit.first.rank != 2 && !is_loss) return "the column may be a single number";
  // Beside a batch of any size, a vector of a fixed size lists something else, such as quantiles.
  const bool may_list_samples =
      is_model_output && (rows.constant() || !misfit.second.size(0).constant());
  if (!are_equally_long && !is_loss && !may_list_samples)
    return "the two are not known to be equally long";
  if (meets_matrix(facts, operation)) return "it is combined with a matrix of all pairs";
  const Operation* reduction = is_loss ? &operation : reduced_to_number(facts, operation);
  if (reduction == nullptr) return "the result is not reduced to one number";
  if (misfit.first.rank != 2 && !misfit.second.size(0).constant())
    return "both may hold a single number";
  Finding& finding = reporter.report(
      operation, 0,
      fmt::format("{} and {} broadcast to a square, so every sample is paired with every other",
                  to_text(misfit.first), to_text(misfit.second)),
      "give both one shape: 'squeeze(1)' the column, or 'view({-1, 1})' the vector");
  note_shape(finding, facts, misfit.first);
  note_shape(finding, facts, misfit.second);
  Reporter::note(finding, reduction->site, "this hides it by reducing the square to one number");
  return kReported;
}

void check(Reporter& reporter) {
  for (const Misfit& misfit : reporter.facts().run().misfits) {
    if (misfit.kind != Misfit::Kind::kColumnAndRow) continue;
    const Operation& operation = reporter.facts().operation(misfit.operation);
    reporter.remark(operation.site, judge(reporter, operation, misfit));
  }
}

}  // namespace

Rule silent_broadcast() {
  return {.name = "silent-broadcast",
          .level = Level::kError,
          .category = Category::kCorrectness,
          .roles = kAnywhere,
          .summary = "[N] meets [N, 1], so every sample is compared with every other",
          .check = check,
          .is_local = true};
}

}  // namespace trainlint::rules
