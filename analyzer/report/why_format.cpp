#include "analyzer/report/why_format.h"

#include <fmt/format.h>

#include "analyzer/support/text.h"

namespace trainlint::report {

std::string format_why(const Report& report) {
  std::string output;
  for (const rules::WhyLine& line : report.why) {
    const std::string place = line.at.line != 0 ? fmt::format(" ({})", report.shown(line.at)) : "";
    output += fmt::format("{:{}}{}\n", "", 2 * line.depth, text::printable(line.text + place));
  }
  return output;
}

}  // namespace trainlint::report
