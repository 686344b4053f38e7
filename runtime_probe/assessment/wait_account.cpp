#include "runtime_probe/assessment/wait_account.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "runtime_probe/verdicts/rules/rules.h"

namespace trainlint::probe {
namespace {

struct WaitingLine {
  Frame place;
  std::vector<Wait> waits;
  double saving_ms = 0;
  Judgement* judgement = nullptr;  ///< Null if it has no finding.
  bool is_reported_upload = false;
};

double saving_together(const Analysis& analysis, std::span<const WaitingLine> lines,
                       const WaitingLine* but = nullptr) {
  Edit edit;
  for (const WaitingLine& line : lines) {
    if (&line != but) {
      edit.remove_waits(line.waits);
    }
  }
  return analysis.replay.saving_ms(edit);
}

/// Each line once, as in the process where it costs most.
void add_unreported(UnreportedWait wait, std::vector<UnreportedWait>& known) {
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

std::vector<WaitingLine> list_unreported(const Analysis& analysis, const SourceMap& sources,
                                         const std::set<const Call*>& explained,
                                         std::vector<UnreportedWait>& known) {
  const Run& run = analysis.run;
  std::map<std::pair<Frame, WaitKind>, std::vector<Wait>> by_line;
  for (const Wait& wait : analysis.waits) {
    const std::vector<Frame>& frames = run.stack(wait.first->stack).frames;
    if (wait.first->in_step && !explained.contains(wait.first)) {
      by_line[{frames.empty() ? Frame{} : frames.front(), wait.kind}].push_back(wait);
    }
  }
  std::vector<WaitingLine> lines;
  for (const auto& [key, waits] : by_line) {
    if (!are_frequent(waits, run.timed())) {
      continue;
    }
    const auto& [frame, kind] = key;
    WaitingLine& line = lines.emplace_back();
    line = {{sources.linted_path(frame.file), frame.line}, waits};
    line.saving_ms = saving_together(analysis, {&line, 1});
    add_unreported({.file = line.place.file,
                    .line = frame.line,
                    .source = std::string(run.source_line(frame)),
                    .operation = std::string(operation_name(run.stack(waits.front().first->stack))),
                    .kind = kind,
                    .per_step = run.timed().per_step(static_cast<double>(waits.size())),
                    .saving_ms = line.saving_ms},
                   known);
  }
  return lines;
}

/// Finds the lines that save little alone and much in company. Their findings pay.
JointWaits find_joint(const Analysis& analysis, std::vector<WaitingLine> lines,
                      const Assessment& assessment) {
  constexpr double kClearlyMore = 1.25;
  const double all_ms = saving_together(analysis, lines);
  if (lines.size() < 2 || !assessment.pays({all_ms, all_ms})) {
    return {};
  }
  std::vector<WaitingLine> needed;
  double sum_alone = 0;
  for (const WaitingLine& line : lines) {
    const double share = all_ms - saving_together(analysis, lines, &line);
    if (assessment.pays({share, share})) {
      needed.push_back(line);
      sum_alone += line.saving_ms;
    }
  }
  JointWaits joint{.saving_ms = saving_together(analysis, needed)};
  if (joint.saving_ms <= kClearlyMore * sum_alone) {
    return {};
  }
  for (const WaitingLine& line : needed) {
    joint.places.push_back(line.place);
    if (line.judgement != nullptr) {
      line.judgement->standing = Standing::kListed;
    }
  }
  return joint;
}

}  // namespace

void account_for_waits(const Analysis& analysis, const SourceMap& sources,
                       std::span<const size_t> usable, Assessment& assessment) {
  std::set<const Call*> explained;
  std::vector<WaitingLine> lines;
  bool has_unpriced_upload = false;
  for (const size_t index : usable) {
    const Finding& finding = assessment.lint->findings[index];
    Judgement& judgement = assessment.judgements[index];
    const std::vector<Wait> waits =
        waits_explained_by(Case(finding, *assessment.lint, sources, analysis));
    for (const Wait& wait : waits) {
      explained.insert(wait.first);
    }
    if (!waits.empty() && judgement.verdict == Verdict::kConfirmed) {
      const bool is_upload = finding.rule == "blocking-transfer";
      lines.push_back(
          {{finding.file, finding.line}, waits, judgement.weight_ms, &judgement, is_upload});
      has_unpriced_upload |= is_upload && !judgement.saving_ms;
    }
  }
  const std::vector<WaitingLine> unreported =
      list_unreported(analysis, sources, explained, assessment.unreported_waits);
  if (&analysis != slowest(assessment.analyses)) {
    return;
  }
  // What cannot be replayed alone cannot be in company, and one upload's wait hides another's.
  if (has_unpriced_upload) {
    std::erase_if(lines, [](const WaitingLine& line) { return line.is_reported_upload; });
    assessment.joint_saving_omits_uploads = true;
  }
  if (lines.size() > 1) {
    assessment.confirmed_waits_saving_ms = saving_together(analysis, lines);
  }
  lines.insert(lines.end(), unreported.begin(), unreported.end());
  if (!unreported.empty() && lines.size() > 1 && !has_unpriced_upload) {
    Edit all;
    all.remove_waits(analysis.waits);
    assessment.all_waits_saving_ms = analysis.replay.saving_ms(all);
  }
  assessment.joint_waits = find_joint(analysis, std::move(lines), assessment);
}

}  // namespace trainlint::probe
