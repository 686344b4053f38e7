#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <set>

#include "rules/fixes/shared_fixes.h"
#include "rules/results.h"

namespace trainlint::rules {
namespace {

/// Programs that have the same to say are listed above one copy of it.
WhyLines merge_explanations(const std::vector<ProgramResult>& programs) {
  WhyLines lines;
  for (auto first = programs.begin(); first != programs.end(); ++first) {
    const auto says_the_same = [&](const ProgramResult& other) { return other.why == first->why; };
    if (first->why.empty() || std::any_of(programs.begin(), first, says_the_same)) continue;
    for (const ProgramResult& program : programs) {
      if (!says_the_same(program)) continue;
      lines.push_back(
          {0, fmt::format("In the program '{}'", program.entry.message), program.entry.at});
    }
    lines.insert(lines.end(), first->why.begin(), first->why.end());
  }
  return lines;
}

}  // namespace

Results merge(std::vector<ProgramResult> programs) {
  const fixes::SharedFixes shared_fixes(programs);
  std::map<std::tuple<std::string, uint32_t, std::string>, Finding> by_line;
  std::set<SourcePosition> loops;
  std::set<SourcePosition> inference_loops;
  std::set<SourcePosition> gpu_loops;
  std::map<SourcePosition, std::string> unfinished;
  for (ProgramResult& program : programs) {
    for (Finding& finding : program.findings) {
      const auto [entry, is_new] =
          by_line.try_emplace({finding.at.file, finding.at.line, finding.rule});
      if (is_new || finding.level > entry->second.level) entry->second = std::move(finding);
    }
    loops.insert(program.training_loops.begin(), program.training_loops.end());
    inference_loops.insert(program.inference_loops.begin(), program.inference_loops.end());
    for (const auto* own : {&program.training_loops, &program.inference_loops}) {
      if (program.uses_gpu) gpu_loops.insert(own->begin(), own->end());
    }
    if (!program.unfinished.empty()) unfinished.emplace(program.entry.at, program.unfinished);
  }

  std::erase_if(inference_loops, [&](const SourcePosition& loop) { return loops.contains(loop); });
  Results results{.training_loops = {loops.begin(), loops.end()},
                  .inference_loops = {inference_loops.begin(), inference_loops.end()},
                  .why = merge_explanations(programs)};
  for (const ProgramResult& program : programs) {
    // A test that runs a GPU trainer's loop on the CPU hides nothing.
    const auto is_checked = [&](const SourcePosition& loop) { return gpu_loops.contains(loop); };
    if (!llvm::all_of(program.training_loops, is_checked) ||
        !llvm::all_of(program.inference_loops, is_checked)) {
      llvm::append_range(results.on_cpu, program.why_on_cpu);
    }
  }
  for (auto& entry : by_line) results.findings.push_back(std::move(entry.second));
  for (Finding& finding : results.findings) finding.fix = shared_fixes.fix_for(finding);
  std::ranges::stable_sort(results.findings, {}, &Finding::at);
  for (const auto& [at, reason] : unfinished) {
    results.unfinished.push_back({at, "the program that starts here " + reason});
  }
  return results;
}

}  // namespace trainlint::rules
