#include "runtime_probe/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "runtime_probe/cli/help.h"
#include "runtime_probe/error.h"

namespace trainlint::command_line {
namespace {

using probe::Error;
using Words = std::vector<std::string>;

struct Use {
  const Option* option;
  std::string value;
};

/// What CLI11 read of some words.
struct Scan {
  std::string subcommand;
  std::vector<Use> uses;
  Words rest;
};

template <typename Item>
const Item* named(const std::vector<Item>& items, std::string_view name) {
  const auto item = std::ranges::find(items, name, &Item::name);
  return item != items.end() ? &*item : nullptr;
}

Error missing_value(const Option& option) {
  return Error(
      fmt::format("{} needs {}", option.name, option.value.size() > 1 ? option.value : "a value"));
}

/// Knows the options of all commands, since they may stand before the command's name.
class Scanner {
 public:
  explicit Scanner(const Program& program) : program_(program), options_(all_options(program)) {}

  /// Reads the options before the first operand, and a subcommand among them if one is allowed.
  [[nodiscard]] Scan up_to_operand(const Words& words, bool allows_subcommand) const {
    CLI::App app;
    app.set_help_flag();
    std::map<const CLI::Option*, const Option*> described;
    for (const Option& option : options_) {
      CLI::Option* added = option.value.empty() ? app.add_flag(spellings(option))
                                                : app.add_option(spellings(option));
      described[added->take_all()] = &option;
    }
    for (const Command& command : std::span(program_.commands).subspan(1)) {
      app.add_subcommand(std::string(command.name))->fallthrough()->disabled(!allows_subcommand);
    }
    // Operands are left over, not positionals, which CLI11 would split if they read "[a,b]".
    app.require_subcommand(0, 1)->prefix_command();

    // An empty last word is the value of an option that has none, and is left over otherwise.
    Words reversed{""};
    reversed.insert(reversed.end(), words.rbegin(), words.rend());
    app.parse(reversed);

    Scan scan{.rest = app.remaining()};
    if (!scan.rest.empty() && scan.rest.back().empty()) {
      scan.rest.pop_back();
    }
    if (!scan.rest.empty() && scan.rest.front().starts_with('-')) {
      reject(scan.rest.front());
    }
    const auto read = std::span(words).first(words.size() - scan.rest.size());
    for (const std::string& word : read) {
      const size_t equals = word.find('=');
      if (word.starts_with("--") && equals != std::string::npos) {
        if (const CLI::Option* option = app.get_option_no_throw(word.substr(0, equals))) {
          check_attached_value(*described.at(option), word.substr(equals + 1));
        }
      }
    }
    std::map<const CLI::Option*, size_t> taken;
    for (const CLI::Option* option : app.parse_order()) {
      scan.uses.push_back(
          use_of(*described.at(option), option->results().at(taken[option]++), read));
    }
    for (const CLI::App* subcommand : app.get_subcommands()) {
      scan.subcommand = subcommand->get_name();
    }
    return scan;
  }

 private:
  [[nodiscard]] std::string spellings(const Option& option) const {
    std::string names(option.name);
    for (size_t size = 3; program_.accepts_prefixes && size < option.name.size(); ++size) {
      const std::string_view prefix = option.name.substr(0, size);
      const auto fits = [&](const Option& other) { return other.name.starts_with(prefix); };
      if (std::ranges::count_if(options_, fits) == 1) {
        names += fmt::format(",{}", prefix);
      }
    }
    return option.short_name.empty() ? names : fmt::format("{},{}", names, option.short_name);
  }

  [[noreturn]] void reject(std::string_view word) const {
    const std::string_view name = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
    if (program_.on_unknown_option) {
      program_.on_unknown_option(name);
    }
    throw Error(fmt::format("unknown option '{}'; see '{} --help'", name, program_.name));
  }

  /// CLI11 would accept "--switch=no", and would take the word after "--output=" as its value.
  static void check_attached_value(const Option& option, std::string_view value) {
    if (option.value.empty()) {
      throw Error(fmt::format("{} takes no value", option.name));
    }
    if (value.empty()) {
      throw missing_value(option);
    }
  }

  static Use use_of(const Option& option, std::string value, std::span<const std::string> words) {
    if (option.value.empty()) {
      return {&option};
    }
    // CLI11 keeps the '=' of "-j=4".
    if (value.starts_with('=') &&
        std::ranges::count(words, std::string(option.short_name) + value) > 0) {
      value.erase(0, 1);
    }
    if (value.empty()) {
      throw missing_value(option);
    }
    return {&option, std::move(value)};
  }

  const Program& program_;
  std::vector<Option> options_;
};

bool is_choice(const Option& option, const std::string& value) {
  return value.find('|') == std::string::npos &&
         fmt::format("|{}|", option.value).find("|" + value + "|") != std::string::npos;
}

void apply_value(const Option& option, const std::string& value) {
  if (option.value.find('|') != std::string_view::npos && !is_choice(option, value)) {
    throw Error(fmt::format("{}: expected one of {}, not '{}'", option.name, option.value, value));
  }
  try {
    option.apply(value);
  } catch (const std::runtime_error& error) {
    throw Error(fmt::format("{}: {}", option.name, error.what()));
  }
}

void apply_use(const Program& program, const Command& command, const Use& use, Call& call) {
  const std::string_view name = use.option->name;
  const Option* own = named(command.options, name);
  if (const Option* option = own != nullptr ? own : named(program.options, name)) {
    apply_value(*option, use.value);
    call.applied.push_back(name);
  } else if (command.ignores_other_options) {
    call.ignored.push_back(name);
  } else {
    const Command& owner = *std::ranges::find_if(program.commands, [&](const Command& other) {
      return named(other.options, name) != nullptr;
    });
    throw Error(
        owner.name.empty()
            ? fmt::format("'{}' is not an option of '{}'", name, full_name(program, command))
            : fmt::format("'{}' is an option of '{}'", name, full_name(program, owner)));
  }
}

}  // namespace

std::optional<std::string> parse(const Program& program, const Words& arguments) {
  const auto separator = std::ranges::find(arguments, "--");
  const Words head(arguments.begin(), separator);
  const Words tail(separator + (separator != arguments.end() ? 1 : 0), arguments.end());

  // In "trainlint-probe -o x diff a b", diff is the program to record.
  const bool allows_subcommand =
      program.commands.front().operands != Operands::kCommandLine ||
      (!head.empty() && named(program.commands, head.front()) != nullptr);
  const Scanner scanner(program);
  Scan scan = scanner.up_to_operand(head, allows_subcommand);
  const Command& command = *named(program.commands, scan.subcommand);
  std::vector<Use> uses = scan.uses;

  Call call;
  if (command.operands == Operands::kCommandLine) {
    call.operands =
        scan.rest.empty() ? tail : Words(separator - std::ssize(scan.rest), arguments.end());
  } else {
    for (Words rest = scan.rest; !rest.empty(); rest = scan.rest) {
      const auto next_option =
          std::ranges::find_if(rest, [](const std::string& word) { return word.starts_with('-'); });
      call.operands.insert(call.operands.end(), rest.begin(), next_option);
      scan = scanner.up_to_operand({next_option, rest.end()}, /*allows_subcommand=*/false);
      uses.insert(uses.end(), scan.uses.begin(), scan.uses.end());
    }
    Words& list = command.operands == Operands::kPlain ? call.operands : call.after_separator;
    list.insert(list.end(), tail.begin(), tail.end());
  }

  for (const Use& use : uses) {
    if (use.option->name == "--help") {
      return help_text(program, command);
    }
    if (use.option->name == "--version") {
      return fmt::format("{} {}\n", program.name, program.version);
    }
  }
  for (const Use& use : uses) {
    apply_use(program, command, use, call);
  }
  command.accept(call);
  return std::nullopt;
}

}  // namespace trainlint::command_line
