#include "analyzer/report/summary.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>

#include "analyzer/support/text.h"

namespace trainlint::report {
namespace {

using Lines = std::vector<std::string>;

constexpr size_t kMostOnCpu = 3;

bool is_about_libtorch(const Note& error) {
  const llvm::StringRef message = error.message;
  return llvm::any_of(std::array{"'torch'", "'torch::", "'at'", "'at::", "'c10'", "'c10::"},
                      [&](const char* name) { return message.contains(name); });
}

class Summary {
 public:
  Summary(const Report& report, bool verbose) : report_(report), verbose_(verbose) {}

  std::string write() && {
    const Gaps& gaps = report_.gaps;
    for (const std::string& hint : report_.hints) add("note: " + hint);
    for (const std::string& notice : report_.notices) add("note: " + notice);
    if (report_.chances > 0) {
      add(fmt::format(
          "note: {} to run faster; '--select=speed' lists {}, and 'trainlint optimize' measures "
          "the gain",
          text::count(report_.chances, "chance"), report_.chances == 1 ? "it" : "them"));
    }
    const bool is_empty = report_.count(Status::kSkipped) == report_.files.size();
    if (is_empty && !verbose_ && report_.unknown_sources.empty()) {
      add(report_.files.empty() ? "note: no C++ or CUDA file was found"
                                : "note: every file was skipped; --verbose says why");
    }
    if (verbose_) write_details();
    if (verbose_ || is_empty) {
      section("Taken for build folders by their names; name one as a path to lint it:",
              shown(report_.presumed_build_folders), limit());
    }
    section("These sources were left out, since trainlint does not read their kind:",
            shown(report_.unknown_sources), limit());
    section("These files could not be analyzed:", files_with(Status::kFailed), SIZE_MAX);
    if (!gaps.missing_headers.empty()) {
      add("Missing headers: " + text::list(by_library(gaps.missing_headers), limit()));
      add("  Install them, or name their folders after '--' (-- -I DIR) or with -p BUILD_DIR.");
    }
    section("Compile errors:", described(gaps.errors), limit());
    if (!report_.libtorches.empty() && std::ranges::any_of(gaps.errors, is_about_libtorch)) {
      add(fmt::format(
          "  This is LibTorch {}. If the project needs another, name it with --libtorch.",
          report_.libtorches.front().version));
    }
    section("Training code is hidden by a condition; define its macro after '--' (-- -DNAME):",
            described(gaps.inactive), limit());
    section("Tensor code on these lines could not be read:", lost_lines(), limit());
    section("Taken to run on the CPU, so the rules about the GPU were silent:",
            described(gaps.on_cpu), verbose_ ? SIZE_MAX : kMostOnCpu);
    section("The analysis stopped early:", described(gaps.unfinished), limit());
    write_totals();
    return std::move(out_);
  }

 private:
  [[nodiscard]] size_t limit() const { return verbose_ ? SIZE_MAX : 8; }
  void add(const std::string& line) { out_ += text::printable(line) + "\n"; }

  void section(const std::string& title, const Lines& lines, size_t most) {
    if (lines.empty()) return;
    add(title);
    for (const std::string& line : llvm::ArrayRef(lines).take_front(most)) add("  " + line);
    if (lines.size() > most) add(fmt::format("  and {} more (--verbose)", lines.size() - most));
  }

  [[nodiscard]] Lines described(const std::vector<Note>& notes) const {
    Lines lines;
    for (const Note& note : notes) lines.push_back(report_.shown(note.at) + ": " + note.message);
    return lines;
  }

  [[nodiscard]] Lines files_with(Status status) const {
    Lines lines;
    for (const FileReport& file : report_.files) {
      if (file.status == status) lines.push_back(report_.shown(file.path) + ": " + file.reason);
    }
    return lines;
  }

  [[nodiscard]] Lines lost_lines() const {
    std::map<std::string, Lines> by_file;
    for (const SourcePosition& at : report_.gaps.lost_lines) {
      by_file[report_.shown(at.file)].push_back(std::to_string(at.line));
    }
    Lines lines;
    for (const auto& [file, numbers] : by_file) {
      lines.push_back(file + ":" + text::list(numbers, limit()));
    }
    return lines;
  }

  /// Several headers of one folder become "opencv2/*".
  [[nodiscard]] Lines by_library(const Lines& headers) const {
    if (verbose_) return headers;
    std::map<std::string, Lines> by_folder;
    for (const std::string& header : headers) {
      by_folder[header.starts_with('.') ? header : header.substr(0, header.find('/'))].push_back(
          header);
    }
    Lines names;
    for (const auto& [folder, members] : by_folder) {
      names.push_back(members.size() == 1 ? members.front() : folder + "/*");
    }
    return names;
  }

  void write_details() {
    for (const auto& [folder, version, origin] : report_.libtorches) {
      add(fmt::format("LibTorch {} in {} (from {})", version, folder, origin));
    }
    add(fmt::format("Translation units: {} parsed, {} from the cache", report_.parsed_units,
                    report_.cached_units));
    add(fmt::format("Programs: {} analyzed, {} from the cache", report_.analyzed_programs,
                    report_.cached_programs));
    Lines loops;
    for (const SourcePosition& loop : report_.training_loops) loops.push_back(report_.shown(loop));
    section("Training loops:", loops, SIZE_MAX);
    loops.clear();
    for (const SourcePosition& loop : report_.inference_loops) loops.push_back(report_.shown(loop));
    section("Inference loops:", loops, SIZE_MAX);
    section("Skipped files:", files_with(Status::kSkipped), SIZE_MAX);
    section("Partial files:", files_with(Status::kPartial), SIZE_MAX);
  }

  [[nodiscard]] Lines shown(Lines paths) const {
    for (std::string& path : paths) path = report_.shown(path);
    return paths;
  }

  static std::string aside(std::initializer_list<std::pair<size_t, std::string_view>> counts) {
    Lines parts;
    for (const auto& [number, what] : counts) {
      if (number > 0) parts.push_back(fmt::format("{} {}", number, what));
    }
    return parts.empty() ? "" : " (" + llvm::join(parts, ", ") + ")";
  }

  void write_totals() {
    Lines totals;
    for (const Level level : {Level::kError, Level::kWarning, Level::kAdvice}) {
      const size_t number = std::ranges::count(report_.findings, level, &Finding::level);
      if (number == 0) continue;
      totals.push_back(level == Level::kAdvice ? text::count(number, "piece") + " of advice"
                                               : text::count(number, name_of(level)));
    }
    const size_t partial = report_.count(Status::kPartial);
    add(fmt::format(
        "{}{}{}. Analyzed {}{} with {}.", totals.empty() ? "No findings" : llvm::join(totals, ", "),
        aside({{report_.suppressed, "suppressed"}, {report_.baselined, "in the baseline"}}),
        report_.is_preview ? " would be left" : "",
        text::count(report_.count(Status::kComplete) + partial, "file"),
        aside({{partial, "of them partial"},
               {report_.count(Status::kSkipped), "more skipped"},
               {report_.count(Status::kFailed), "more failed"},
               {report_.unknown_sources.size(), "more left out"}}),
        text::count(report_.training_loops.size(), "training loop") +
            (report_.inference_loops.empty()
                 ? ""
                 : " and " + text::count(report_.inference_loops.size(), "inference loop"))));
  }

  const Report& report_;
  bool verbose_;
  std::string out_;
};

}  // namespace

std::string format_summary(const Report& report, bool verbose) {
  return Summary(report, verbose).write();
}

}  // namespace trainlint::report
