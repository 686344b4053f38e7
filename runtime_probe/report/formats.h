#pragma once

#include <string>
#include <string_view>

#include "runtime_probe/assessment/assessment.h"

namespace trainlint::probe {

/// Where the time goes, then the findings, costliest first, then what to do next.
std::string render_text(const Assessment& assessment);
/// The linter's JSON, with "runtime" added to each finding and to the whole.
std::string render_json(const Assessment& assessment);
/// One page that needs no network and runs no script.
std::string render_html(const Assessment& assessment);
/// The start of that page, with its styles.
std::string_view page_head();
/// The Trace Event format, which Perfetto opens.
std::string render_perfetto(const Assessment& assessment);

}  // namespace trainlint::probe
