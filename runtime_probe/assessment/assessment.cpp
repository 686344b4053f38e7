#include "runtime_probe/assessment/assessment.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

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
  Assessor(const Trace& trace, const Lint& lint)
      : lint_(lint), sources_(trace, lint), result_(unjudged(lint)) {
    result_.trace = &trace;
    result_.analyses = analyze(trace);
  }

  Assessment run() && {
    collect_problems();
    for (const Finding& finding : lint_.findings) {
      result_.judgements.push_back(judge(finding));
    }
    std::ranges::stable_sort(result_.ranking, {},
                             [&](size_t index) { return order_of(result_.judgements[index]); });
    for (const Analysis& analysis : result_.analyses) {
      account_for_waits(analysis);
    }
    std::ranges::stable_sort(result_.unreported_waits, std::greater(), &UnreportedWait::saving_ms);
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

  static bool reports_upload(const Finding& finding) { return finding.rule == "blocking-transfer"; }

  void account_for_waits(const Analysis& analysis) {
    std::set<const Call*> explained;
    std::vector<std::pair<const Finding*, std::vector<Wait>>> confirmed;
    bool has_unpriced_upload = false;
    for (size_t index = 0; index < lint_.findings.size(); ++index) {
      const Finding& finding = lint_.findings[index];
      if (edited_file(finding)) {
        continue;
      }
      const std::vector<Wait> waits = waits_explained_by(Case(finding, lint_, sources_, analysis));
      for (const Wait& wait : waits) {
        explained.insert(wait.first);
      }
      if (!waits.empty() && result_.judgements[index].verdict == Verdict::kConfirmed) {
        confirmed.emplace_back(&finding, waits);
        has_unpriced_upload |= reports_upload(finding) && !result_.judgements[index].saving_ms;
      }
    }
    const int unreported_lines = list_unreported(analysis, explained);
    if (&analysis != slowest(result_.analyses)) {
      return;
    }
    // What cannot be estimated alone cannot be in company, and one upload's wait hides another's.
    if (has_unpriced_upload) {
      std::erase_if(confirmed, [](const auto& line) { return reports_upload(*line.first); });
      result_.joint_saving_omits_uploads = true;
    }
    if (confirmed.size() > 1) {
      Edit together;
      for (const auto& [finding, waits] : confirmed) {
        together.remove_waits(waits);
      }
      result_.confirmed_waits_saving_ms = analysis.replay.saving_ms(together);
    }
    if (unreported_lines > 0 && confirmed.size() + unreported_lines > 1 && !has_unpriced_upload) {
      Edit all;
      all.remove_waits(analysis.waits);
      result_.all_waits_saving_ms = analysis.replay.saving_ms(all);
    }
  }

  int list_unreported(const Analysis& analysis, const std::set<const Call*>& explained) {
    const Run& run = analysis.run;
    std::map<std::pair<Frame, WaitKind>, std::vector<Wait>> by_line;
    for (const Wait& wait : analysis.waits) {
      const std::vector<Frame>& frames = run.stack(wait.first->stack).frames;
      if (wait.first->in_step && !explained.contains(wait.first)) {
        by_line[{frames.empty() ? Frame{} : frames.front(), wait.kind}].push_back(wait);
      }
    }
    std::erase_if(by_line, [&](const auto& entry) {
      return !run.timed().is_frequent(steps_with(entry.second));
    });
    for (const auto& [key, waits] : by_line) {
      const auto& [frame, kind] = key;
      Edit edit;
      edit.remove_waits(waits);
      add_unreported(
          {.file = sources_.linted_path(frame.file),
           .line = frame.line,
           .source = std::string(run.source_line(frame)),
           .operation = std::string(operation_name(run.stack(waits.front().first->stack))),
           .kind = kind,
           .per_step = run.timed().per_step(static_cast<double>(waits.size())),
           .saving_ms = analysis.replay.saving_ms(edit)});
    }
    return static_cast<int>(by_line.size());
  }

  /// Each line once, as in the process where it costs most.
  void add_unreported(UnreportedWait wait) {
    auto& known = result_.unreported_waits;
    const auto same = std::ranges::find_if(known, [&](const UnreportedWait& other) {
      return std::tie(other.file, other.line, other.kind) ==
             std::tie(wait.file, wait.line, wait.kind);
    });
    if (same == known.end()) {
      known.push_back(std::move(wait));
    } else if (wait.saving_ms > same->saving_ms) {
      *same = std::move(wait);
    }
  }

  const Lint& lint_;
  const SourceMap sources_;
  Assessment result_;
};

}  // namespace

bool Assessment::fails_at(std::string_view level) const {
  const auto* threshold = std::ranges::find(kLevels, level);
  return level != "never" && std::ranges::any_of(ranking, [&](size_t index) {
           const bool refuted = trace != nullptr && judgements[index].verdict == Verdict::kRefuted;
           return !refuted && std::ranges::find(kLevels, lint->findings[index].level) >= threshold;
         });
}

Assessment assess(const Trace& trace, const Lint& lint) { return Assessor(trace, lint).run(); }

Assessment unjudged(const Lint& lint) {
  Assessment assessment{.lint = &lint, .ranking = std::vector<size_t>(lint.findings.size())};
  std::iota(assessment.ranking.begin(), assessment.ranking.end(), 0);
  return assessment;
}

}  // namespace trainlint::probe
