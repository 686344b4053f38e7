#pragma once

#include "rules/fixes/editor.h"

namespace trainlint::rules::fixes {

/// Turns `model->forward(x)` into `trainlint::graphed(model)(x)`.
void replay_as_graph(Editor& editor, const analysis::ModelCall& call);

}  // namespace trainlint::rules::fixes
