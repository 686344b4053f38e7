#include "analyzer/cli/manual.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/cli/options.h"
#include "analyzer/support/version.h"
#include "rules/catalogue.h"
#include "runtime_probe/cli/help.h"

namespace trainlint::cli {
namespace {

using command_line::Option;
using command_line::Program;

std::string replaced(llvm::StringRef text, char from, llvm::StringRef to) {
  return llvm::join(llvm::split(text, from), to);
}

std::string rule_names() {
  return llvm::join(llvm::map_range(rules::catalogue(), std::mem_fn(&rules::Rule::name)), " ");
}

std::string command_names(const Program& program) {
  const auto names = llvm::map_range(program.commands, std::mem_fn(&command_line::Command::name));
  return llvm::StringRef(llvm::join(names, " ")).trim().str();
}

/// The words that an option's value may be; empty where it is free.
std::string choices_of(const Option& option) {
  if (option.value == "RULES") return "all default " + rule_names();
  return llvm::StringRef(option.value).contains('|') ? replaced(option.value, '|', " ") : "";
}

bool takes_path(const Option& option) {
  return option.value == "DIR" || option.value == "FILE" || option.value == "TRACE";
}

std::string man_page(const Program& program) {
  const auto roff = [](std::string_view text) { return replaced(text, '-', "\\-"); };
  const auto entry = [&](std::string_view term, std::string_view meaning) {
    return fmt::format(".TP\n\\fB{}\\fR\n\\&{}\n", roff(term), roff(meaning));
  };
  std::string page = fmt::format(
      ".TH TRAINLINT 1 \"\" \"trainlint {}\"\n.SH NAME\ntrainlint \\- lint LibTorch C++ training "
      "code\n.SH SYNOPSIS\n",
      kVersion);
  for (const auto& command : program.commands)
    page += entry(synopsis(program, command), command.help);
  page += fmt::format(
      ".SH DESCRIPTION\n{}\nIt analyzes the whole project around each PATH, and reports what "
      "touches "
      "PATH.\nLinting needs no GPU and no build, and runs none of the project's code.\n"
      "confirm and optimize run the commands that you give them.\n.SH OPTIONS\n",
      program.purpose);
  for (const Option& option : all_options(program)) page += entry(synopsis(option), option.help);
  page += ".SH RULES\n";
  for (const rules::Rule& rule : rules::catalogue()) page += entry(rule.name, rule.summary);
  return page + ".SH FILES\n" + entry(".trainlint.yaml", "The configuration, in or above PATH") +
         entry("compile_commands.json", "Compile flags, in or above PATH or in a build folder") +
         ".SH ENVIRONMENT\n" +
         entry("Torch_DIR, CMAKE_PREFIX_PATH", "Where LibTorch is looked for") +
         entry("TRAINLINT_CACHE_DIR", "The cache's folder") +
         fmt::format(".SH EXIT STATUS\n{}\n", roff(program.exit_codes));
}

std::string bash_completion(const Program& program) {
  std::string names;
  std::string cases;
  for (const Option& option : all_options(program)) {
    names += fmt::format("{} ", option.name);
    if (option.value.empty()) continue;
    cases += fmt::format("    {}{}{}) {} ;;\n", option.name, option.short_name.empty() ? "" : "|",
                         option.short_name,
                         takes_path(option) ? "return" : "words='" + choices_of(option) + "'");
  }
  return fmt::format(R"sh(_trainlint() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} words='' lead=''
  # Bash makes '=' a word of its own.
  [[ $before != = ]] || before=${{COMP_WORDS[COMP_CWORD - 2]}}
  [[ $word != = ]] || word=''
  [[ $word != *,* ]] || lead=${{word%,*}},
  COMPREPLY=()
  case $before in
{}    explain) words='{}' ;;
    *) [[ $word != -* ]] || words='{}' ;;
  esac
  if [[ -z $words && $COMP_CWORD == 1 && -n $word && -z $(compgen -f -- "$word") ]]; then
    words='{}'
  fi
  mapfile -t COMPREPLY < <(compgen -P "$lead" -W "$words" -- "${{word##*,}}")
}}
complete -o default -F _trainlint trainlint
)sh",
                     cases, rule_names(), names, command_names(program));
}

std::string zsh_completion(const Program& program) {
  std::string script = fmt::format(
      "#compdef trainlint\n\nif [[ $words[CURRENT-1] == explain ]]; then\n  compadd {}\n  return\n"
      "fi\n_arguments -S \\\n",
      rule_names());
  for (const Option& option : all_options(program)) {
    const std::string action = takes_path(option) ? "_files" : "(" + choices_of(option) + ")";
    script += fmt::format("  \"*{}{}[{}]{}\" \\\n", option.name, option.value.empty() ? "" : "=",
                          replaced(option.help, ':', "\\:"),
                          option.value.empty() ? "" : ":value:" + action);
  }
  return script +
         fmt::format("  '1:path:{{compadd {}; _files}}' '*:path:_files'\n", command_names(program));
}

std::string fish_completion(const Program& program) {
  std::string script = fmt::format(
      "complete -c trainlint -n __fish_use_subcommand -a '{}'\n"
      "complete -c trainlint -n '__fish_seen_subcommand_from explain' -f -a '{}'\n",
      command_names(program), rule_names());
  for (const Option& option : all_options(program)) {
    const std::string value = takes_path(option) ? " -r" : " -x -a '" + choices_of(option) + "'";
    script += fmt::format("complete -c trainlint -l {} -d \"{}\"{}\n", option.name.substr(2),
                          option.help, option.value.empty() ? "" : value);
  }
  return script;
}

}  // namespace

std::string generate(std::string_view kind) {
  Options unused;
  const Program program = describe_program(unused);
  if (kind == "man") return man_page(program);
  if (kind == "bash") return bash_completion(program);
  return kind == "zsh" ? zsh_completion(program) : fish_completion(program);
}

}  // namespace trainlint::cli
