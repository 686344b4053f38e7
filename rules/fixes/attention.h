#pragma once

#include "rules/fixes/editor.h"

namespace trainlint::rules::fixes {

/// Replaces the statements round the softmax by `scaled_dot_product_attention`.
void fuse_attention(Editor& editor, const analysis::Operation& softmax);

}  // namespace trainlint::rules::fixes
