#include "analyzer/analysis/facts/attention.h"
#include "rules/fixes/attention.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

Silence judge(Reporter& reporter, const Operation& softmax) {
  const Facts& facts = reporter.facts();
  if (!facts.run().may_be_on_gpu(softmax.result)) return kOnCpu;
  const analysis::Attention attention = attention_round(facts, softmax);
  if (attention.chain.empty()) return attention.objection;
  Finding& finding = reporter.report(
      softmax, 0,
      "this attention is spelled out, so its whole matrix of weights is written to memory",
      "call 'torch::scaled_dot_product_attention(query, key, value, mask, dropout)'");
  Reporter::note(finding, attention.chain.front()->site, "the product of queries and keys");
  Reporter::note(finding, attention.chain.back()->site, "the product with the values");
  reporter.fix(fixes::fuse_attention, softmax);
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_operations(analysis::is_softmax, judge); }

}  // namespace

Rule hand_written_attention() {
  return {.name = "hand-written-attention",
          .level = Level::kAdvice,
          .category = Category::kSpeed,
          .fix = FixKind::kUnsafe,
          .summary = "Attention is spelled out where one fused call would do",
          .check = check};
}

}  // namespace trainlint::rules
