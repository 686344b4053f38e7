#include "analyzer/report/text_format.h"

#include <fmt/format.h>
#include <llvm/Support/Unicode.h>

#include <algorithm>

#include "analyzer/support/text.h"

namespace trainlint::report {
namespace {

using text::printable;

constexpr std::string_view kBold = "1";
constexpr std::string_view kGreen = "1;32";
constexpr std::string_view kCyan = "1;36";

std::string_view style_of(Level level) {
  if (level == Level::kAdvice) return "1;34";
  return level == Level::kError ? "1;31" : "1;35";
}

size_t width_of(const std::string& printable_text) {
  return std::max(0, llvm::sys::unicode::columnWidthUTF8(printable_text));
}

class Printer {
 public:
  Printer(const Report& report, bool colour) : report_(report), colour_(colour) {}

  [[nodiscard]] std::string finding(const Finding& finding) const {
    std::string out =
        fmt::format("{} {} {} [{}]\n", place(finding.at),
                    paint(style_of(finding.level), fmt::format("{}:", name_of(finding.level))),
                    paint(kBold, printable(finding.message)), finding.rule);
    out += excerpt(finding.at);
    for (const Note& note : finding.notes) {
      out +=
          fmt::format("{} {} {}\n", place(note.at), paint(kCyan, "note:"), printable(note.message));
    }
    std::string lead = paint(kGreen, "help:");
    for (const std::string_view line : text::lines(finding.help)) {
      out += fmt::format("{} {}\n", std::exchange(lead, "     "), printable(line));
    }
    return out;
  }

 private:
  [[nodiscard]] std::string paint(std::string_view style, std::string_view text) const {
    return colour_ ? fmt::format("\033[{}m{}\033[0m", style, text) : std::string(text);
  }

  [[nodiscard]] std::string place(const SourcePosition& at) const {
    return paint(kBold,
                 fmt::format("{}:{}:{}:", printable(report_.shown(at.file)), at.line, at.column));
  }

  [[nodiscard]] std::string excerpt(const SourcePosition& at) const {
    constexpr size_t kMostContext = 160;
    const std::string_view line = report_.sources.line(at.file, at.line);
    if (at.column == 0 || at.column > line.size()) return {};
    const std::string_view before = text::without_bom(line.substr(0, at.column - 1));
    const std::string_view token = line.substr(at.column - 1, std::max(at.length, 1U));
    const std::string_view after = line.substr(at.column - 1 + token.size());
    const std::string left = before.size() > kMostContext
                                 ? "..." + printable(before.substr(before.size() - kMostContext))
                                 : printable(before);
    const std::string right =
        printable(after.substr(0, kMostContext)) + (after.size() > kMostContext ? "..." : "");
    const std::string number = fmt::format("{:5}", at.line);
    const std::string marker =
        fmt::format("{:~<{}}", '^', std::max<size_t>(1, width_of(printable(token))));
    return fmt::format("{} | {}{}{}\n{} | {}{}\n", number, left, printable(token), right,
                       std::string(number.size(), ' '), std::string(width_of(left), ' '),
                       paint(kGreen, marker));
  }

  const Report& report_;
  bool colour_;
};

}  // namespace

std::string format_finding(const Finding& finding, const Report& report, bool colour) {
  return Printer(report, colour).finding(finding);
}

std::string format_text(const Report& report, bool colour) {
  std::string out;
  for (const Finding& finding : report.findings) {
    out += format_finding(finding, report, colour) + "\n";
  }
  return out;
}

}  // namespace trainlint::report
