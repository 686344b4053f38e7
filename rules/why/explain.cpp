#include "rules/why/explain.h"

#include "analyzer/analysis/facts/data_flow.h"
#include "analyzer/analysis/facts/gradient_flow.h"
#include "rules/reporter.h"
#include "rules/why/tensor_origins.h"

namespace trainlint::rules::why {
namespace {

using analysis::Rate;
using analysis::Scope;

constexpr uint8_t kSubject = 1;
constexpr uint8_t kDetail = 2;

/// Collects a block of lines for each distinct way in which the line runs.
class Explainer {
 public:
  Explainer(const Facts& facts, analysis::HostCode& host_code, const analysis::SourceLine& line)
      : facts_(facts), host_code_(host_code), line_(line) {}

  WhyLines run() && {
    for (const ModelCall& call : facts_.model_calls()) {
      if (is_here(call.site)) add_model_call(call);
    }
    for (const Operation& operation : facts_.run().operations) {
      const bool is_model_call = facts_.scope(operation.scope).call().module != 0 &&
                                 is_here(facts_.scope(operation.scope).site) && !blocks_.empty();
      if (is_here(operation.site) && !operation.name.empty() && !is_model_call) {
        add_operation(operation);
      }
    }
    if (blocks_.empty()) {
      for (const analysis::Visit& visit : facts_.run().visits) {
        add(context("code that does nothing to a tensor", visit.scope, visit.modes));
      }
    }
    add_callees();
    constexpr size_t kMostBlocks = 12;
    WhyLines lines;
    for (const WhyLines& block : llvm::ArrayRef(blocks_).take_front(kMostBlocks)) {
      llvm::append_range(lines, block);
    }
    if (blocks_.size() > kMostBlocks) {
      lines.push_back({kSubject, fmt::format("and {} more", blocks_.size() - kMostBlocks)});
    }
    return lines;
  }

 private:
  [[nodiscard]] bool is_here(const Site& site) const {
    return site.node != nullptr && line_.holds(*site.unit, site.node->at);
  }

  void add(WhyLines block) {
    if (!llvm::is_contained(blocks_, block)) blocks_.push_back(std::move(block));
  }

  /// The innermost loop that has a role, or else the innermost loop.
  [[nodiscard]] ScopeId loop_of(ScopeId scope) const {
    const ScopeId innermost = facts_.loop_around(scope);
    ScopeId id = innermost;
    while (id != 0 && !facts_.role_of(id)) id = facts_.scope(id).above.loop;
    // A loop over micro-batches trains too, but is part of its step.
    const ScopeId step = facts_.step_around(scope);
    if (step > id || (step != 0 && facts_.trains(id))) id = step;
    return id != 0 ? id : innermost;
  }

  void describe_path(ScopeId scope, ScopeId loop, WhyLines& lines) const {
    for (ScopeId id = scope; id > loop; id = facts_.scope(id).parent) {
      const Scope& link = facts_.scope(id);
      if (is_here(link.site) || link.site.statement == nullptr) continue;
      if (link.is_call()) lines.push_back({kDetail, "through this call", position_of(link.site)});
      if (link.is_loop()) lines.push_back({kDetail, "in an inner loop", position_of(link.site)});
    }
    if (loop == 0) return;
    const std::optional<analysis::LoopRole> role = facts_.role_of(loop);
    const bool is_seen = facts_.scope(loop).is_loop() && !facts_.scope(loop).is_unseen_loop();
    lines.push_back(
        {kDetail,
         fmt::format("in this {}{}", role ? name_of(*role) : "loop, which runs no model",
                     is_seen ? "" : ", whose passes are calls from unseen code"),
         position_of_loop(facts_, loop)});
  }

  void describe_frequency(ScopeId scope, ScopeId loop, WhyLines& lines) const {
    const analysis::Frequency frequency = facts_.frequency(scope, loop);
    if (loop == 0) {
      lines.push_back({kDetail, "runs outside every loop"});
    } else if (frequency.rate == Rate::kRarely) {
      lines.push_back(
          {kDetail, fmt::format("runs only now and then, because {}", describe(frequency.reason)),
           position_of(frequency.site)});
    } else {
      lines.push_back({kDetail, "runs on every pass: no interval guards it"});
      for (ScopeId id = scope; id > loop; id = facts_.scope(id).parent) {
        const Scope& arm = facts_.scope(id);
        if (!arm.is_branch() || arm.is_certain() || arm.branch().frequency.rate == Rate::kUsually) {
          continue;
        }
        lines.push_back({kDetail + 1, "this condition is no interval, so it may hold every time",
                         position_of(arm.site)});
      }
    }
  }

  [[nodiscard]] WhyLines context(std::string subject, ScopeId scope,
                                 const analysis::Modes& modes) const {
    WhyLines lines = {{kSubject, std::move(subject)}};
    const ScopeId loop = loop_of(scope);
    describe_path(scope, loop, lines);
    describe_frequency(scope, loop, lines);
    const char* dtype = modes.autocast_dtype == torch::Dtype::kFp16 ? "on (fp16)" : "on (bf16)";
    lines.push_back(
        {kDetail, fmt::format("modes: autocast {}, gradients {}{}", modes.autocast ? dtype : "off",
                              modes.grad ? "on" : "off",
                              modes.anomaly_mode != 0 ? ", anomaly detection on" : "")});
    return lines;
  }

  void describe(std::string_view role, const analysis::Tensor& tensor, analysis::Tick tick,
                WhyLines& lines) const {
    llvm::append_range(lines, describe_tensor(facts_, role, tensor, tick, kDetail));
  }
  static std::string_view describe(analysis::Reason reason) { return analysis::describe(reason); }

  void describe_gradient(const Operation& operation, WhyLines& lines) const {
    if (const Operation* read = graph_cut_before(facts_, operation)) {
      lines.push_back(
          {kDetail,
           fmt::format("gradient: none flows back, since its number came through '{}'", read->name),
           position_of(read->site)});
    } else if (operation.op != nullptr && operation.result.needs_grad &&
               operation.op->yields != torch::Yields::kHostValue) {
      lines.push_back(
          {kDetail, is_differentiated(facts_, operation)
                        ? "gradient: a backward pass flows through it"
                        : "gradient: it builds a graph, which no backward pass is seen to use"});
    }
  }

  void add_operation(const Operation& operation) {
    WhyLines lines = context(fmt::format("'{}'", operation.name), operation.scope, operation.modes);
    const bool has_input = operation.tensor_count != 0;
    if (has_input) describe("input", operation.input, operation.tick, lines);
    const analysis::Storage& in = operation.input;
    const analysis::Storage& out = operation.result;
    const bool differs = in.device != out.device || in.dtype != out.dtype ||
                         in.layout != out.layout ||
                         operation.input.shape() != operation.result.shape();
    if (operation.op != nullptr && (differs || !has_input)) {
      describe("result", operation.result, operation.tick, lines);
    }
    if (operation.wait != Wait::kNone && operation.wait != Wait::kUnseen &&
        (!has_input || operation.wait == Wait::kUpload ||
         facts_.run().may_be_on_gpu(operation.input))) {
      lines.push_back({kDetail, "the host waits for the GPU here"});
    }
    describe_gradient(operation, lines);
    if (operation.kind == OpKind::kUnread) {
      lines.push_back({kDetail, "its code was not read, so it may do anything to its arguments"});
    }
    add(std::move(lines));
  }

  void add_model_call(const ModelCall& call) {
    const Operation& first = *call.layers.front();
    WhyLines lines = context(
        fmt::format("a call of a model in {} mode", call.in_eval_mode ? "eval" : "training"),
        call.scope, first.modes);
    describe("input", first.input, first.tick, lines);
    const auto trained = std::ranges::find_if(call.layers, &Operation::has_weights);
    if (trained != call.layers.end()) {
      describe("weights'", (*trained)->weights, (*trained)->tick, lines);
    }
    add(std::move(lines));
  }

  void add_effects(std::string subject, const analysis::HostEffects& effects) {
    WhyLines lines = {{kSubject, std::move(subject)}};
    for (const auto& [site, what] :
         {std::pair(effects.prints, "prints or logs"),
          {effects.writes_state, "writes a member, a global or a static"},
          {effects.draws_random, "draws host random numbers"},
          {effects.calls_unread, "calls code that was not read"}}) {
      if (site.node != nullptr) lines.push_back({kDetail, what, position_of(site)});
    }
    if (lines.size() == 1) lines.push_back({kDetail, "nothing that can be seen"});
    add(std::move(lines));
  }

  void add_callees() {
    llvm::SmallDenseSet<const ir::Function*> done;
    for (const Scope& scope : facts_.run().scopes) {
      const analysis::FunctionRef callee = scope.call().callee;
      if (!callee || !is_here(scope.site) || scope.site.statement == nullptr ||
          !done.insert(callee.entity).second) {
        continue;
      }
      add_effects(fmt::format("what '{}' does on the host", callee->name),
                  host_code_.effects_of(callee));
    }
    for (const analysis::SkippedCall& call : facts_.run().skipped_calls) {
      add_effects(fmt::format("'{}' touches no tensor, model, clock or mode, and is not followed",
                              call.callee->name),
                  call.effects);
    }
  }

  const Facts& facts_;
  analysis::HostCode& host_code_;
  const analysis::SourceLine& line_;
  std::vector<WhyLines> blocks_;
};

}  // namespace

WhyLines explain(const Facts& facts, analysis::HostCode& host_code,
                 const analysis::SourceLine& line) {
  return Explainer(facts, host_code, line).run();
}

}  // namespace trainlint::rules::why
