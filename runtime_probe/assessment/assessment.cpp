#include "runtime_probe/assessment/assessment.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>

#include "runtime_probe/assessment/next_steps.h"
#include "runtime_probe/assessment/wait_account.h"
#include "runtime_probe/verdicts/rules/rules.h"

namespace trainlint::probe {
namespace {

constexpr std::array<std::string_view, 4> kLevels = {"advice", "warning", "error", "never"};

Judgement inconclusive(std::string reason) { return {Verdict::kInconclusive, std::move(reason)}; }

Judgement judge_in_process(Judge judge, const Case& at) {
  const Process& process = at.run().process();
  if (!at.analysis().has_steps() || at.run().detailed().count == 0) {
    return inconclusive("the trace has no timed step with GPU work");
  }
  if (!process.has_debug_info) {
    return inconclusive("the program has no debug information; build it with -g");
  }
  Judgement judgement = judge(at);
  if (judgement.verdict > Verdict::kInconclusive && process.lost_records > 0) {
    return inconclusive("the fault was not seen, but records were dropped");
  }
  const auto lacks_callee = [](const Stack& stack) { return stack.callee.empty(); };
  if (judgement.verdict == Verdict::kRefuted && std::ranges::all_of(process.stacks, lacks_callee)) {
    return inconclusive("the fault was not seen, but LibTorch's calls could not be watched");
  }
  return judgement;
}

auto order_of(const Judgement& judgement) {
  return std::tuple(judgement.verdict, -judgement.weight_ms);
}

/// A fault in one process is a fault, and one that did not reach the line refutes nothing.
auto precedence_of(const Judgement& judgement) {
  return std::tuple(judgement.verdict == Verdict::kNotReached, order_of(judgement));
}

class Assessor {
 public:
  Assessor(const Trace& trace, const Lint& lint, std::optional<double> min_saving)
      : lint_(lint), sources_(trace, lint), result_(unjudged(lint)) {
    result_.trace = &trace;
    result_.analyses = analyze(trace);
    result_.min_saving = min_saving;
    if (const Analysis* analysis = slowest(result_.analyses)) {
      result_.step_ms = analysis->replay.step_ms();
    }
  }

  Assessment run() && {
    collect_problems();
    std::vector<size_t> unedited;
    for (const Finding& finding : lint_.findings) {
      if (!edited_file(finding)) {
        unedited.push_back(result_.judgements.size());
      }
      Judgement& judgement = result_.judgements.emplace_back(judge(finding));
      judgement.standing = standing_of(finding, judgement);
    }
    std::ranges::stable_sort(result_.ranking, {},
                             [&](size_t index) { return order_of(result_.judgements[index]); });
    for (const Analysis& analysis : result_.analyses) {
      account_for_waits(analysis, sources_, unedited, result_);
    }
    std::ranges::stable_sort(result_.unreported_waits, std::greater(), &UnreportedWait::saving_ms);
    add_run_findings();
    result_.next_steps = rank_next_steps(result_);
    return std::move(result_);
  }

 private:
  void collect_problems() {
    result_.problems = result_.trace->problems;
    for (const Analysis& analysis : result_.analyses) {
      for (const std::string& problem : analysis.run.process().problems) {
        if (std::ranges::find(result_.problems, problem) == result_.problems.end()) {
          result_.problems.push_back(problem);
        }
      }
    }
    for (const std::string& file : lint_.files) {
      if (sources_.was_edited(file)) {
        result_.problems.push_back(fmt::format(
            "'{}' is not as it was in the recorded run; rebuild and record again", file));
      }
    }
  }

  [[nodiscard]] std::optional<std::string> edited_file(const Finding& finding) const {
    if (sources_.was_edited(finding.file)) {
      return finding.file;
    }
    for (const char* role : {"timer-start", "upload"}) {
      if (const Site* site = finding.site(role);
          site != nullptr && sources_.was_edited(site->file)) {
        return site->file;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] Judgement judge(const Finding& finding) const {
    const Judge rule = judge_for(finding.rule);
    if (rule == nullptr) {
      return inconclusive("the probe has no verdict for this rule");
    }
    if (const auto file = edited_file(finding)) {
      return inconclusive(fmt::format("'{}' was edited after the run was recorded", *file));
    }
    std::vector<std::pair<Judgement, const Analysis*>> all;
    for (const Analysis& analysis : result_.analyses) {
      // A wrapper may have run some short program too; a rank that failed does count.
      if (analysis.has_steps() || analysis.run.process().rank) {
        all.emplace_back(judge_in_process(rule, Case(finding, lint_, sources_, analysis)),
                         &analysis);
      }
    }
    if (all.empty()) {
      return inconclusive("the trace has no timed step with GPU work");
    }
    auto [judgement, analysis] = *std::ranges::min_element(
        all, {}, [](const auto& entry) { return precedence_of(entry.first); });
    if (all.size() > 1) {
      const auto agreeing = std::ranges::count(
          all, judgement.verdict, [](const auto& entry) { return entry.first.verdict; });
      judgement.evidence = fmt::format("in {} of {} processes; {}: {}", agreeing, all.size(),
                                       analysis->run.label(), judgement.evidence);
    }
    return judgement;
  }

  /// An error that names no loop is kept in sight: its file may hold only declarations.
  [[nodiscard]] bool is_of_another_program(const Finding& finding) const {
    const auto ran = [&](const std::string& file) { return !sources_.recorded_path(file).empty(); };
    const Analysis* analysis = slowest(result_.analyses);
    return analysis != nullptr && analysis->run.process().has_debug_info && !ran(finding.file) &&
           std::ranges::none_of(finding.sites, ran, &Site::file) &&
           (finding.level != "error" || finding.site("loop") != nullptr);
  }

  [[nodiscard]] Standing standing_of(const Finding& finding, const Judgement& judgement) const {
    if (judgement.verdict == Verdict::kNotReached ||
        (judgement.verdict == Verdict::kInconclusive && is_of_another_program(finding))) {
      return Standing::kNotRun;
    }
    const std::optional<Range> worth = judgement.worth();
    return judgement.verdict == Verdict::kConfirmed && worth && !result_.pays(*worth)
               ? Standing::kDoesNotPay
               : Standing::kListed;
  }

  void add_run_findings() {
    const Analysis* analysis = slowest(result_.analyses);
    if (analysis == nullptr) {
      return;
    }
    KnownSavings known;
    for (size_t index = 0; index < lint_.findings.size(); ++index) {
      const Judgement& judgement = result_.judgements[index];
      if (judgement.verdict == Verdict::kConfirmed && judgement.worth()) {
        known[lint_.findings[index].rule] += std::max(0.0, judgement.worth()->middle());
      }
    }
    for (RunFinding& found : find_in_run(*analysis, sources_, known)) {
      if (result_.pays(found.judgement.worth().value_or(Range{}))) {
        found.finding.help = remedy_for(found.finding.rule);
        result_.run_findings.push_back(std::move(found));
      }
    }
  }

  const Lint& lint_;
  const SourceMap sources_;
  Assessment result_;
};

}  // namespace

bool Assessment::pays(const Range& saving) const {
  // Even the range's low end must be a gain that can be told from noise.
  constexpr double kNoticeable = 0.02;
  return saving.low > std::min(least_share(), kNoticeable) * step_ms &&
         saving.middle() >= least_share() * step_ms;
}

std::vector<Judged> Assessment::in_order(Standing standing) const {
  std::vector<Judged> all;
  all.reserve(ranking.size() + run_findings.size());
  for (const size_t index : ranking) {
    all.push_back({&lint->findings[index], trace != nullptr ? &judgements[index] : nullptr});
  }
  if (trace == nullptr) {
    return standing == Standing::kListed ? all : std::vector<Judged>();
  }
  for (const RunFinding& found : run_findings) {
    all.push_back({&found.finding, &found.judgement, /*is_from_run=*/true});
  }
  std::erase_if(all, [&](const Judged& judged) { return judged.judgement->standing != standing; });
  std::ranges::stable_sort(all, {},
                           [](const Judged& judged) { return order_of(*judged.judgement); });
  return all;
}

bool Assessment::excuses(const Judgement& judgement) const {
  return judgement.verdict == Verdict::kRefuted ||
         (min_saving && judgement.standing == Standing::kDoesNotPay);
}

bool Assessment::fails_at(std::string_view level) const {
  const auto* threshold = std::ranges::find(kLevels, level);
  return level != "never" && std::ranges::any_of(ranking, [&](size_t index) {
           return (trace == nullptr || !excuses(judgements[index])) &&
                  std::ranges::find(kLevels, lint->findings[index].level) >= threshold;
         });
}

Assessment assess(const Trace& trace, const Lint& lint, std::optional<double> min_saving) {
  return Assessor(trace, lint, min_saving).run();
}

Assessment unjudged(const Lint& lint) {
  Assessment assessment{.lint = &lint, .ranking = std::vector<size_t>(lint.findings.size())};
  std::iota(assessment.ranking.begin(), assessment.ranking.end(), 0);
  return assessment;
}

}  // namespace trainlint::probe
