#include "analyzer/cli/options.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>

#include "analyzer/support/error.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/text.h"
#include "analyzer/support/version.h"
#include "runtime_probe/cli/arguments.h"
#include "runtime_probe/cli/help.h"

namespace trainlint::cli {
namespace {

using command_line::Call;
using command_line::Operands;
using command_line::Option;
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

Option format_option(Options& o) {
  return {"--format", "", "text|json|sarif|github|html", "How findings are printed (default: text)",
          [&](Value v) { o.format = v; }};
}

std::vector<Option> lint_options(Options& o) {
  return {
      format_option(o),
      {"--select", "", "RULES", "Run these rules: names, globs, categories, 'default' or 'all'",
       [&](Value v) { append_names(o.request.select, v); }},
      {"--ignore", "", "RULES", "Leave these rules out",
       [&](Value v) { append_names(o.request.ignore, v); }},
      {"--fail-on", "", "error|warning|advice|never",
       "The lowest level that exits 1 (default: warning)", [&](Value v) { o.fail_on = v; }},
      {"--strict", "", "", "Exit 2 if a file was analyzed only in part",
       [&](Value) { o.strict = true; }},
      {"--fix", "", "", "Make the edits that cannot break a correct program",
       [&](Value) { o.fix = true; }},
      {"--unsafe-fixes", "", "",
       "With --fix or --diff, also those that change numerics or checkpoints",
       [&](Value) { o.unsafe_fixes = true; }},
      {"--diff", "", "", "Print the edits as a patch in place of findings, and write nothing",
       [&](Value) { o.diff = true; }},
      {"--baseline", "", "FILE", "Report only findings that are not in this baseline",
       [&](Value v) { o.request.baseline = v; }},
      {"--write-baseline", "", "FILE", "Accept the present findings into this baseline",
       [&](Value v) { o.new_baseline = v; }},
      {"--report-unused-nolint", "", "", "Report NOLINT comments that silence nothing",
       [&](Value) { o.request.report_unused_nolint = true; }},
      {"--config", "", "FILE", "The configuration (default: the nearest .trainlint.yaml)",
       [&](Value v) { o.request.configuration = v; }},
      {"--trace", "", "TRACE", "Judge the findings by this run; for confirm, where to record it",
       [&](Value v) { o.trace = v; }},
      probe::min_saving_option(o.min_saving),
      {"--build-dir", "-p", "DIR", "The folder of compile_commands.json",
       [&](Value v) { o.request.database = v; }},
      {"--libtorch", "", "DIR", "The LibTorch to parse against",
       [&](Value v) { o.request.libtorch = v; }},
      {"--jobs", "-j", "N", "Files or programs worked on at once (default: all cores)",
       [&](Value v) { o.request.parsing.threads = positive_number(v); }},
      {"--cache-dir", "", "DIR", "The cache's folder (default: ~/.cache/trainlint)",
       [&](Value v) { o.request.cache.folder = v; }},
      {"--cache-size", "", "MIB", "The cache's size limit (default: 2048)",
       [&](Value v) { o.request.cache.max_bytes = positive_number(v) * kMebibyte; }},
      {"--no-cache", "", "", "Neither read nor keep cached results",
       [&](Value) { o.request.cache.enabled = false; }},
      {"--time-limit", "", "SECONDS", "Processor time for one file or one program (default: 40)",
       [&](Value v) { o.request.parsing.limits.seconds = positive_number(v); }},
      {"--memory-limit", "", "MIB", "Memory for one file or one program (default: 4096)",
       [&](Value v) { o.request.parsing.limits.mebibytes = positive_number(v); }},
      {"--why", "", "FILE:LINE",
       "Print what is known of a line, and why rules spoke or kept silent",
       [&](Value v) {
         const auto [file, line] = llvm::StringRef(v).rsplit(':');
         if (file.empty() || line.empty()) throw Error("--why takes FILE:LINE, not '{}'", v);
         o.request.why = {file.str(), positive_number(line.str())};
       }},
      {"--no-group", "", "", "Print every finding in full, sorted by place",
       [&](Value) { o.groups = false; }},
      {"--verbose", "-v", "", "List LibTorch, every loop, and every file that is not complete",
       [&](Value) { o.verbose = true; }},
      {"--no-pch", "", "", "Parse without the precompiled header, for debugging",
       [&](Value) { o.request.parsing.use_precompiled_header = false; }},
      {"--dump-ir", "", "", "Print each file's IR in place of findings, for debugging",
       [&](Value) { o.dump_ir = true; }},
  };
}

std::vector<Option> confirm_options(Options& o) {
  std::vector<Option> options = lint_options(o);
  llvm::append_range(options, probe::window_options(o.record));
  return options;
}

double seconds_from_minutes(Value text) {
  constexpr double kMostMinutes = 10'000;
  double minutes = 0;
  const bool is_valid = llvm::to_float(text, minutes) && minutes > 0 && minutes <= kMostMinutes;
  if (!is_valid) throw Error("expected minutes, such as 10 or 2.5, not '{}'", text);
  return minutes * 60;
}

std::vector<Option> optimize_options(Options& o) {
  using optimize::Precision;
  std::vector<Option> options = {
      {"--build", "", "COMMAND", "The shell command that builds the program",
       [&](Value v) { o.optimize.build = v; }},
      {"--apply", "", "", "Leave the changes in the sources",
       [&](Value) { o.optimize.apply = true; }},
      {"--patch", "", "FILE", "Where to write the changes (default: trainlint.patch)",
       [&](Value v) { o.optimize.patch = v; }},
      {"--precision", "", "keep|tf32|bf16", "The lowest precision to try (default: bf16)",
       [&](Value v) {
         o.optimize.precision = v == "keep"   ? Precision::kKeep
                                : v == "tf32" ? Precision::kTf32
                                              : Precision::kBf16;
       }},
      {"--budget", "", "MINUTES",
       "Take at most this long (default: about 5, more if builds are slow)",
       [&](Value v) { o.optimize.budget_seconds = seconds_from_minutes(v); }},
      {"--format", "", "text|json|html", "How the result is printed (default: text)",
       [&](Value v) { o.format = v; }},
  };
  const auto shared = {"--select",     "--ignore",       "--config",    "--build-dir",
                       "--libtorch",   "--jobs",         "--cache-dir", "--cache-size",
                       "--time-limit", "--memory-limit", "--boundary"};
  for (Option& option : confirm_options(o)) {
    if (llvm::is_contained(shared, option.name)) options.push_back(std::move(option));
  }
  return options;
}

std::vector<Option> common_options(Options& o) {
  return {
      {"--color", "", "auto|always|never", "Colour in text (default: auto)",
       [&](Value v) { o.colour = v; }},
      {"--quiet", "-q", "", "Print no progress, and no summary unless the exit code is 2",
       [&](Value) { o.quiet = true; }},
      {"--generate", "", "man|bash|zsh|fish", "Print the man page or a shell's completion script",
       [&](Value v) { o.generated = v; }},
  };
}

/// What follows "--" goes to `after_separator`.
auto chooses(Command command, Options& options, std::vector<std::string>& after_separator) {
  return [&, command](const Call& call) {
    options.command = options.generated.empty() ? command : Command::kGenerate;
    options.request.paths = call.operands;
    after_separator = call.after_separator;
    options.applied = call.applied;
    options.ignored = call.ignored;
  };
}

std::vector<command_line::Command> commands(Options& o) {
  std::vector<std::string>& flags = o.request.compiler_arguments;
  return {
      {.arguments = "[options] PATH... [-- COMPILER_FLAGS]",
       .help = "Lint files and folders",
       .operands = Operands::kThenSeparator,
       .options = lint_options(o),
       .accept = chooses(Command::kLint, o, flags)},
      {.name = "confirm",
       .arguments = "[options] PATH... -- COMMAND...",
       .help = "Lint, then judge by a run on the GPU",
       .operands = Operands::kThenSeparator,
       .options = confirm_options(o),
       .accept = chooses(Command::kConfirm, o, o.record.command)},
      {.name = "optimize",
       .arguments = "[options] PATH... --build=COMMAND -- COMMAND...",
       .help = "Try the fixes, and keep those that measurably help",
       .operands = Operands::kThenSeparator,
       .options = optimize_options(o),
       .accept = chooses(Command::kOptimize, o, o.optimize.command)},
      {.name = "rules",
       .help = "List the rules",
       .operands = Operands::kThenSeparator,
       .options = {format_option(o)},
       .ignores_other_options = true,
       .accept = chooses(Command::kRules, o, flags)},
      {.name = "explain",
       .arguments = "RULE",
       .help = "Print a rule's page",
       .operands = Operands::kThenSeparator,
       .ignores_other_options = true,
       .accept = chooses(Command::kExplain, o, flags)},
      {.name = "doctor",
       .help = "Say what this host has and lacks",
       .operands = Operands::kThenSeparator,
       .accept = chooses(Command::kDoctor, o, flags)},
  };
}

void explain_unknown_option(std::string_view name, const command_line::Program& program) {
  if (name == "-I" || name == "-D") throw Error("compiler flags such as {} go after '--'", name);
  std::vector<std::string_view> known;
  for (const Option& option : all_options(program)) known.push_back(option.name);
  const std::string hint = text::did_you_mean(name, known);
  if (!hint.empty()) throw Error("unknown option '{}'{}", name, hint);
}

}  // namespace

command_line::Program describe_program(Options& options) {
  return {.name = "trainlint",
          .version = fmt::format("{} (Clang {})", kVersion, LLVM_VERSION_STRING),
          .purpose = "Finds what makes LibTorch C++ training slow or wrong.",
          .exit_codes =
              "0 for nothing at or above --fail-on, 1 for findings, 2 for a wrong call or a file "
              "that\ncould not be analyzed. optimize exits 0 when it has measured, and 2 when it "
              "could not.",
          .commands = commands(options),
          .options = common_options(options)};
}

Options parse_arguments(const std::vector<std::string>& arguments) {
  Options options;
  options.request.parsing.threads = available_cores();
  command_line::Program program = describe_program(options);
  program.on_unknown_option = [&](std::string_view name) { explain_unknown_option(name, program); };
  if (auto text = command_line::parse(program, arguments)) {
    return {.command = Command::kPrint, .printed = std::move(*text)};
  }
  if (options.request.why) options.request.paths.push_back(options.request.why->file);
  if (options.command == Command::kLint && options.request.paths.empty()) {
    throw Error("name a file or folder, as in 'trainlint .'; see --help");
  }
  return options;
}

}  // namespace trainlint::cli
