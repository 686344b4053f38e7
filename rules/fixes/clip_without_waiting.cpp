#include "rules/fixes/fixes.h"

namespace trainlint::rules::fixes {

void clip_without_waiting(Editor& editor, const BatchLoop& step, const Operation& clip) {
  editor.describe("Clip the gradients on the device", kUnsafe);
  editor.include(kRemediesHeader);
  const Site& site = clip.site;
  if (!site.node->has(ir::kDiscarded)) withhold("the norm that it returns is used", site);
  constexpr size_t kArgumentsBeforeCheck = 3;
  if (site.node->children.size() > kArgumentsBeforeCheck) {
    withhold("it checks the norm on the host", site);
  }
  // The fix would hide that fault from clip-before-unscale.
  if (has_scaled_gradients(step, clip)) withhold("the gradients may still be scaled", site);
  const Site parameters = moved_to(site, site.node->children.front());
  if (type_of(parameters).kind == ir::TypeKind::kTensor) editor.wrap(parameters, "{", "}");
  editor.rename(site, "trainlint::clip_grad_norm_");
}

}  // namespace trainlint::rules::fixes
