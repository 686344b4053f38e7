#include "analyzer/analysis/facts/data_flow.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using namespace fixes;

using ir::TypeKind;

/// Whether each variable that `expression` names has the same value where the factory is called.
bool means_the_same_at(const Site& factory, const Site& expression) {
  if (factory.function == nullptr || factory.function != expression.function) {
    return as_written(*expression.node).kind == ir::Kind::kGlobal &&
           as_written(*expression.node).has(ir::kLibrary);
  }
  llvm::SmallVector<uint32_t> slots;
  ir::walk(*expression.node, [&](const ir::Node& part) {
    if (part.kind == ir::Kind::kLocal) slots.push_back(part.slot());
  });
  bool is_same = true;
  ir::walk(factory.function->body, [&](const ir::Node& node) {
    const bool is_assignment = node.kind == ir::Kind::kAssign &&
                               node.children[0].kind == ir::Kind::kLocal &&
                               node.range.end < expression.node->range.begin;
    if (node.kind != ir::Kind::kDeclare && !is_assignment) return;
    const uint32_t slot = is_assignment ? node.children[0].slot() : node.slot();
    if (llvm::is_contained(slots, slot) && node.range.end > factory.node->range.begin) {
      is_same = false;
    }
  });
  return is_same;
}

std::string target_device(Editor& editor, const Site& factory, const Site& upload) {
  if (upload.node->name == "cuda") return "torch::kCUDA";
  const llvm::ArrayRef<ir::Node> arguments = arguments_of(*upload.node);
  if (upload.node->name != "to" || arguments.empty()) withhold("no device is named", upload);
  const Site device = moved_to(upload, as_written(arguments[0]));
  if (type_of(device).kind != TypeKind::kDevice || !is_name(*device.node) ||
      !means_the_same_at(factory, device)) {
    withhold("the device cannot be named where the tensor is made", upload);
  }
  return editor.text_of(device);
}

void create_on_device(Editor& editor, const Operation& factory, const Operation& upload) {
  editor.describe("Make the tensor on the device",
                  factory.has(torch::kRandom) ? Changes::kState : Changes::kRounding);
  const Site& site = factory.site;
  if (site.node->kind != ir::Kind::kCall || site.node->children.empty()) {
    withhold("the factory's options were not found", site);
  }
  if (factory.result.needs_grad || factory.result.pinning == analysis::Pinning::kPinned) {
    withhold("the tensor's options are meant for the host", site);
  }
  for (const Operation& same : editor.facts().run().operations) {
    if (same.site.node != site.node) continue;
    if (sole_uploads_of(editor.facts(), same).size() != 1) {
      withhold("on another path the tensor is used in another way", site);
    }
  }
  const std::string device = target_device(editor, site, upload.site);
  const Site last = moved_to(site, site.node->children.back());
  const TypeKind kind = type_of(last).kind;
  if (kind == TypeKind::kOptions && last.node->children.empty() &&
      last.node->kind == ir::Kind::kConstruct) {
    editor.replace(last, fmt::format("torch::device({})", device));
  } else if (kind == TypeKind::kOptions) {
    const bool is_chain = as_written(*last.node).kind == ir::Kind::kMethodCall ||
                          as_written(*last.node).kind == ir::Kind::kCall ||
                          as_written(*last.node).kind == ir::Kind::kLocal;
    const bool is_plain =
        is_chain && type_of(moved_to(site, as_written(*last.node))).kind == TypeKind::kOptions;
    editor.wrap(last, is_plain ? "" : "torch::TensorOptions(",
                fmt::format("{}.device({})", is_plain ? "" : ")", device));
  } else {
    const bool counts = factory.has(torch::kWholeWithoutOptions);
    const uint32_t closing = site.node->range.end - 1;
    editor.replace(
        site, closing, closing,
        fmt::format(", torch::device({}){}", device, counts ? ".dtype(torch::kLong)" : ""));
  }
  // Anywhere else the move stays, and does nothing.
  if (upload.site.node->kind == ir::Kind::kMethodCall && lies_in(site, upload.site) &&
      arguments_of(*upload.site.node).size() <= 1) {
    editor.drop_call(upload.site);
  }
}

bool makes_tensor(const Operation& call) {
  return call.does(Work::kFactory) || call.does(Work::kLike);
}

Silence judge(Reporter& reporter, const BatchLoop& step, const Operation& factory) {
  const Facts& facts = reporter.facts();
  const auto uploads = sole_uploads_of(facts, factory);
  if (uploads.empty()) return "it is no CPU tensor whose only use is to be moved";
  if (!facts.runs_on_every_pass(factory, step.scope)) return kNotEveryPass;
  Finding& finding = reporter.report(
      factory, step.scope,
      fmt::format("'{}' fills a CPU tensor on every step only to move it to the GPU", factory.name),
      "make it there, by passing 'torch::device(device)' as its options");
  Reporter::note(finding, uploads.front()->site, "it is moved here");
  finding.sites.push_back(evidence_of("upload", uploads.front()->site));
  reporter.fix(create_on_device, factory, *uploads.front());
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_operations_in_loops(makes_tensor, judge); }

}  // namespace

Rule cpu_tensor_then_move() {
  return {.name = "cpu-tensor-then-move",
          .level = Level::kWarning,
          .category = Category::kWaits,
          .roles = kTraining,
          .fix = FixKind::kUnsafe,
          .summary = "A step makes a tensor on the CPU only to move it",
          .check = check};
}

}  // namespace trainlint::rules
