#include "analyzer/analysis/facts/data_flow.h"
#include "analyzer/analysis/facts/sizes.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using namespace fixes;

void pin_upload(Editor& editor, const Operation& upload) {
  editor.describe("Upload through pinned memory, without blocking", Changes::kNothing);
  editor.include(kRemediesHeader);
  const Site& site = upload.site;
  if (upload.input.pinning != analysis::Pinning::kPageable) {
    withhold("the batch may be a pinned buffer that is filled again during the copy", site);
  }
  if (editor.facts().run().uses_streams) withhold("another stream may read the batch", site);
  const std::string object = editor.object_of(site);
  const llvm::ArrayRef<ir::Node> arguments = arguments_of(*site.node);
  const bool only_moves =
      site.node->name == "to" && arguments.size() == 1 &&
      type_of(moved_to(site, as_written(arguments[0]))).kind == ir::TypeKind::kDevice;
  if (!only_moves) withhold("the call is not a plain 'to(device)'", site);
  const ir::Range& range = site.node->range;
  const SourceText& text = editor.source(site);
  const uint32_t opening = text.next_token(text.offset_of(site.node->at) + site.node->at.length);
  editor.replace(site, range.begin, range.begin, "trainlint::upload(");
  editor.replace(site, range.begin + object.size(), opening + 1, ", ");
}

/// Constants, literals and the rows of a table are uploaded too, but they are no batch.
bool is_constant(const Facts& facts, const BatchLoop& step, const analysis::Tensor& tensor) {
  const Operation& source = facts.operation(tensor.origin);
  if (tensor.role != analysis::TensorRole::kData) return true;
  if (source.has(torch::kFromValues) && source.computation().has_fixed_arguments) return true;
  if (tensor.origin == 0 || tensor.is_carried) return false;
  if (source.tick < facts.scope(step.scope).begin) return true;
  return source.detail.is<analysis::Indexing>() && source.does(Work::kView) &&
         tensor.element_of > step.scope && !facts.trains(tensor.element_of) &&
         is_constant(facts, step, source.input);
}

Silence judge(Reporter& reporter, const BatchLoop& step, const Operation& upload) {
  const Facts& facts = reporter.facts();
  const analysis::Tensor& batch = upload.input;
  if (batch.device != torch::Device::kCpu) return "the tensor may be on the GPU already";
  if (batch.rank == 0) return "it uploads a single number";
  if (upload.computation().has_fixed_arguments || is_constant(facts, step, batch))
    return "it uploads a constant or a table, and no batch";
  const bool blocks = upload.wait != Wait::kNone;
  if (!blocks && batch.pinning != analysis::Pinning::kPageable) {
    return "it does not block, and its source may be pinned";
  }
  if (!facts.runs_on_every_pass(upload, step.scope)) return kNotEveryPass;
  if (upload.is_in_place) return "it copies into a tensor that exists already";
  const bool is_from_values = upload.has(torch::kFromValues);
  Finding& finding = reporter.report(
      upload, step.scope,
      blocks ? "this upload blocks the host on every step"
             : "this upload is from pageable memory, so 'non_blocking' does not overlap it",
      is_from_values
          ? "gather the numbers in one CPU tensor, and move that with 'trainlint::upload'"
          : "pin it and do not block, as 'trainlint::upload(x, device)' of the remedies header "
            "does");
  if (upload.site.statement != nullptr)
    finding.cause = position_of(moved_to(upload.site, *upload.site.statement));
  // Once per sample, even a tiny upload adds up.
  constexpr uint32_t kTinyModel = 32;
  const bool is_once_per_step = facts.loop_around(upload.scope) <= step.scope;
  const auto takes_images = [](const Operation& layer) { return is_convolution(layer.layer()); };
  const bool is_for_tiny_model =
      has_only_layers_under(step, kTinyModel) && step.first_call_with(takes_images) == nullptr;
  if (is_once_per_step && (is_tiny(batch) || is_for_tiny_model)) finding.level = Level::kAdvice;
  if (is_from_values) return kReported;
  reporter.fix(pin_upload, upload);
  return kReported;
}

void check(Reporter& reporter) {
  llvm::DenseSet<const Operation*> made_to_be_moved;
  for (const BatchLoop& step : reporter.loops()) {
    for (const Operation* factory : step.operations) {
      made_to_be_moved.insert_range(sole_uploads_of(reporter.facts(), *factory));
    }
  }
  reporter.judge_operations_in_loops(
      is_a<OpKind::kUpload>, [&](Reporter& same, const BatchLoop& step, const Operation& upload) {
        if (!made_to_be_moved.contains(&upload)) return judge(same, step, upload);
        return Silence("the tensor is made only to be moved, which is another rule's");
      });
}

}  // namespace

Rule blocking_transfer() {
  return {.name = "blocking-transfer",
          .level = Level::kWarning,
          .category = Category::kWaits,
          .roles = kTraining,
          .fix = FixKind::kUnsafe,
          .summary = "A step uploads its batch with a copy that makes the host wait",
          .check = check};
}

}  // namespace trainlint::rules
