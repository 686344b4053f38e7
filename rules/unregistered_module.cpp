#include <fmt/format.h>

#include "rules/checks.h"

namespace trainlint::rules {

void unregistered_module(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const BatchLoop& step : facts.steps()) {
    for (const Operation* use : step.all(OpKind::kUnregistered)) {
      if (!use->modes.grad) continue;
      reporter.report(
          *use, step.scope,
          fmt::format("'{}' has parameters and is never registered, so it is neither trained, "
                      "moved nor saved",
                      use->name),
          fmt::format("in the constructor, call 'register_module(\"{0}\", {0});'", use->name));
    }
  }
}

}  // namespace trainlint::rules
