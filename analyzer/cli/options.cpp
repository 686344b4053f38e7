#include "analyzer/cli/options.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <array>

#include "analyzer/support/error.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/text.h"

namespace trainlint::cli {
namespace {

using Value = const std::string&;

unsigned positive_number(Value text) {
  constexpr unsigned kLargest = 1'000'000;
  unsigned number = 0;
  if (!llvm::to_integer(text, number, 10) || number == 0 || number > kLargest) {
    throw Error("expected a number from 1 to {}, not '{}'", kLargest, text);
  }
  return number;
}

void append_names(std::vector<std::string>& names, Value list) {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(list, words, ", ");
  if (words.empty()) throw Error("expected rule names");
  names.insert(names.end(), words.begin(), words.end());
}

constexpr auto kOptions = std::to_array<Option>({
    {"--format", "", "text|json|sarif|github|html", "How findings are printed (default: text)",
     [](Options& o, Value v) { o.format = v; }},
    {"--select", "", "RULES", "Run these rules: names, globs, 'default' or 'all'",
     [](Options& o, Value v) { append_names(o.request.select, v); }},
    {"--ignore", "", "RULES", "Leave these rules out",
     [](Options& o, Value v) { append_names(o.request.ignore, v); }},
    {"--fail-on", "", "error|warning|advice|never",
     "The lowest level that exits 1 (default: warning)",
     [](Options& o, Value v) { o.fail_on = v; }},
    {"--strict", "", "", "Exit 2 if a file was analyzed only in part",
     [](Options& o, Value) { o.strict = true; }},
    {"--fix", "", "", "Make the edits that cannot break a correct program",
     [](Options& o, Value) { o.fix = true; }},
    {"--unsafe-fixes", "", "",
     "With --fix or --diff, also those that change numerics or checkpoints",
     [](Options& o, Value) { o.unsafe_fixes = true; }},
    {"--diff", "", "", "Print the edits as a patch in place of findings, and write nothing",
     [](Options& o, Value) { o.diff = true; }},
    {"--baseline", "", "FILE", "Report only findings that are not in this baseline",
     [](Options& o, Value v) { o.request.baseline = v; }},
    {"--write-baseline", "", "FILE", "Accept the present findings into this baseline",
     [](Options& o, Value v) { o.new_baseline = v; }},
    {"--report-unused-nolint", "", "", "Report NOLINT comments that silence nothing",
     [](Options& o, Value) { o.request.report_unused_nolint = true; }},
    {"--config", "", "FILE", "The configuration (default: the nearest .trainlint.yaml)",
     [](Options& o, Value v) { o.request.configuration = v; }},
    {"--trace", "", "TRACE", "Judge the findings by this run; for confirm, where to record it",
     [](Options& o, Value v) { o.trace = v; }},
    {"--steps", "", "N", "For confirm: steps to time (default: 30)",
     [](Options& o, Value v) { o.record_arguments.push_back("--steps=" + v); }},
    {"--duration", "", "SECONDS", "For confirm: time steps for at most this long (default: 60)",
     [](Options& o, Value v) { o.record_arguments.push_back("--duration=" + v); }},
    {"--warmup", "", "N", "For confirm: steps to skip first (default: 5)",
     [](Options& o, Value v) { o.record_arguments.push_back("--warmup=" + v); }},
    {"--stop", "", "", "For confirm: end the command once its steps are recorded",
     [](Options& o, Value) { o.record_arguments.emplace_back("--stop"); }},
    {"--build-dir", "-p", "DIR", "The folder of compile_commands.json",
     [](Options& o, Value v) { o.request.database = v; }},
    {"--libtorch", "", "DIR", "The LibTorch to parse against",
     [](Options& o, Value v) { o.request.libtorch = v; }},
    {"--jobs", "-j", "N", "Files parsed at once (default: all cores)",
     [](Options& o, Value v) { o.request.parsing.threads = positive_number(v); }},
    {"--cache-dir", "", "DIR", "The cache's folder (default: ~/.cache/trainlint)",
     [](Options& o, Value v) { o.request.cache.folder = v; }},
    {"--cache-size", "", "MIB", "The cache's size limit (default: 2048)",
     [](Options& o, Value v) { o.request.cache.max_bytes = positive_number(v) * kMebibyte; }},
    {"--no-cache", "", "", "Neither read nor keep cached results",
     [](Options& o, Value) { o.request.cache.enabled = false; }},
    {"--time-limit", "", "SECONDS", "Processor time for parsing one file (default: 40)",
     [](Options& o, Value v) { o.request.parsing.limits.seconds = positive_number(v); }},
    {"--memory-limit", "", "MIB", "Memory for parsing one file (default: 4096)",
     [](Options& o, Value v) { o.request.parsing.limits.mebibytes = positive_number(v); }},
    {"--color", "", "auto|always|never", "Colour in text (default: auto)",
     [](Options& o, Value v) { o.colour = v; }},
    {"--no-group", "", "", "Print every finding in full, however many there are",
     [](Options& o, Value) { o.groups = false; }},
    {"--verbose", "-v", "", "List LibTorch, every loop, and every file that is not complete",
     [](Options& o, Value) { o.verbose = true; }},
    {"--quiet", "-q", "", "Print no progress, and no summary unless the exit code is 2",
     [](Options& o, Value) { o.quiet = true; }},
    {"--no-pch", "", "", "Parse without the precompiled header, for debugging",
     [](Options& o, Value) { o.request.parsing.use_precompiled_header = false; }},
    {"--dump-ir", "", "", "Print each file's IR in place of findings, for debugging",
     [](Options& o, Value) { o.dump_ir = true; }},
    {"--generate", "", "man|bash|zsh|fish", "Print the man page or a shell's completion script",
     [](Options& o, Value v) {
       o.command = Command::kGenerate;
       o.generated = v;
     }},
    {"--help", "-h", "", "Print this help", [](Options& o, Value) { o.command = Command::kHelp; }},
    {"--version", "", "", "Print the version",
     [](Options& o, Value) { o.command = Command::kVersion; }},
});

const Option& option_named(std::string_view name) {
  std::vector<std::string_view> known;
  for (const Option& option : kOptions) {
    if (name == option.name || name == option.short_name) return option;
    known.push_back(option.name);
  }
  if (name == "-I" || name == "-D") throw Error("compiler flags such as {} go after '--'", name);
  const std::string hint = text::did_you_mean(name, known);
  throw Error("unknown option '{}'{}", name, hint.empty() ? "; see 'trainlint --help'" : hint);
}

void apply(const Option& option, Value value, Options& options) {
  if (option.value.find('|') != std::string_view::npos &&
      !llvm::is_contained(llvm::split(option.value, '|'), value)) {
    throw Error("{}: expected one of {}, not '{}'", option.name, option.value, value);
  }
  try {
    option.apply(options, value);
  } catch (const Error& error) {
    throw Error("{}: {}", option.name, error.what());
  }
}

/// Reads the option at `at`, and moves on if its value is the next argument.
void read_option(const std::vector<std::string>& arguments, size_t& at, Options& options) {
  const std::string& argument = arguments[at];
  const size_t name_size = argument.starts_with("--") ? argument.find('=') : 2;
  const Option& option = option_named(std::string_view(argument).substr(0, name_size));
  const bool has_value = name_size < argument.size();
  if (option.value.empty() && has_value) throw Error("{} takes no value", option.name);
  std::string value;
  if (has_value) {
    value = argument.substr(name_size + (argument[name_size] == '=' ? 1 : 0));
  } else if (!option.value.empty() && at + 1 < arguments.size()) {
    value = arguments[++at];
  }
  if (!option.value.empty() && value.empty()) throw Error("{} needs {}", option.name, option.value);
  apply(option, value, options);
  options.given.push_back(option.name);
}

}  // namespace

std::span<const Option> all_options() { return kOptions; }

Options parse_arguments(const std::vector<std::string>& arguments) {
  Options options;
  options.request.parsing.threads = available_cores();
  std::vector<std::string>& operands = options.request.paths;
  for (size_t at = 0; at < arguments.size(); ++at) {
    if (arguments[at] == "--") {
      llvm::append_range(options.request.compiler_arguments, llvm::drop_begin(arguments, at + 1));
      break;
    }
    if (arguments[at].starts_with('-')) {
      read_option(arguments, at, options);
    } else {
      operands.push_back(arguments[at]);
    }
  }
  if (options.command != Command::kLint) return options;
  if (operands.empty()) throw Error("name a file or folder, as in 'trainlint .'; see --help");
  if (operands.front() == "rules") options.command = Command::kRules;
  if (operands.front() == "explain") options.command = Command::kExplain;
  if (operands.front() == "confirm") options.command = Command::kConfirm;
  if (options.command != Command::kLint) operands.erase(operands.begin());
  return options;
}

}  // namespace trainlint::cli
