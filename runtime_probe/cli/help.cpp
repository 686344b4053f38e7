#include "runtime_probe/cli/help.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace trainlint::command_line {
namespace {

std::string with_word(std::string_view text, std::string_view word) {
  return fmt::format("{}{}{}", text, word.empty() ? "" : " ", word);
}

/// A term that is wider than its column gets a line of its own.
std::string row(std::string term, size_t column, std::string_view meaning) {
  if (term.size() > column) {
    term += "\n" + std::string(column + 2, ' ');
  }
  return fmt::format("  {:{}} {}\n", term, column, meaning);
}

/// Leaves out the rows that `help` has already.
void append_options(std::string& help, std::string_view title, const std::vector<Option>& options) {
  constexpr size_t kColumn = 24;
  std::string rows;
  for (const Option& option : options) {
    const std::string line = row(synopsis(option), kColumn, option.help);
    if (help.find(line) == std::string::npos) {
      rows += line;
    }
  }
  if (!rows.empty()) {
    help += fmt::format("\n{}:\n{}", title, rows);
  }
}

}  // namespace

std::vector<Option> common_options(const Program& program) {
  std::vector<Option> options = program.options;
  options.push_back({"--help", "-h", "", "Print this help"});
  options.push_back({"--version", "", "", "Print the version"});
  return options;
}

std::vector<Option> all_options(const Program& program) {
  std::vector<Option> all;
  std::set<std::string_view> names;
  const auto add = [&](const std::vector<Option>& options) {
    std::ranges::copy_if(options, std::back_inserter(all),
                         [&](const Option& option) { return names.insert(option.name).second; });
  };
  for (const Command& command : program.commands) {
    add(command.options);
  }
  add(common_options(program));
  return all;
}

std::string full_name(const Program& program, const Command& command) {
  return with_word(program.name, command.name);
}

std::string synopsis(const Program& program, const Command& command) {
  return with_word(full_name(program, command), command.arguments);
}

std::string synopsis(const Option& option) {
  return fmt::format("{}{}{}{}{}", option.short_name, option.short_name.empty() ? "" : ", ",
                     option.name, option.value.empty() ? "" : "=", option.value);
}

std::string help_text(const Program& program, const Command& command) {
  constexpr size_t kColumn = 50;
  const auto is_covered = [&](const Command& other) {
    return command.name.empty() || other.name == command.name;
  };
  std::string help = fmt::format("{}\n\nUsage:\n", program.purpose);
  for (const Command& other : program.commands) {
    if (is_covered(other)) {
      help += row(synopsis(program, other), kColumn, other.help);
    }
  }
  for (const Command& other : program.commands) {
    if (is_covered(other)) {
      append_options(help,
                     other.name == command.name ? "Options" : fmt::format("For '{}'", other.name),
                     other.options);
    }
  }
  append_options(help, "For every command", common_options(program));
  return help + fmt::format("\nExit code: {}\n", program.exit_codes);
}

}  // namespace trainlint::command_line
