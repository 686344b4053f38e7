#include "rules/shape_notes.h"

#include <fmt/format.h>

namespace trainlint::rules {

const Operation* source_of_shape(const Facts& facts, const analysis::Tensor& tensor) {
  if (tensor.origin == 0) return nullptr;
  const Operation* source = &facts.operation(tensor.origin);
  while (source->input.origin != 0 && source->input.shape() == source->result.shape() &&
         !source->has_weights) {
    source = &facts.operation(source->input.origin);
  }
  return source;
}

void note_shape(Finding& finding, const Facts& facts, const analysis::Tensor& tensor) {
  if (const Operation* source = source_of_shape(facts, tensor)) {
    Reporter::note(finding, source->site, fmt::format("{} comes from here", to_text(tensor)));
  }
}

}  // namespace trainlint::rules
