#pragma once

#include <string>

#include "analyzer/optimize/result.h"

namespace trainlint::optimize {

std::string render_text(const Result& result);
std::string render_json(const Result& result);
/// One page that needs no network and runs no script. It also shows the patch.
std::string render_html(const Result& result);

}  // namespace trainlint::optimize
