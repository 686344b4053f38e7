#include <llvm/Support/JSON.h>

#include "analyzer/cli/commands.h"
#include "analyzer/cli/terminal.h"
#include "analyzer/pipeline/rule_policy.h"
#include "analyzer/report/rule_pages.h"
#include "analyzer/support/error.h"
#include "analyzer/support/json.h"
#include "analyzer/support/text.h"

namespace trainlint::cli {
namespace {

/// Markdown reads well as it is; a terminal also gets bold headings and code without its fences.
std::string for_terminal(std::string_view page) {
  std::string shown;
  bool in_code = false;
  for (const llvm::StringRef line : text::lines(page)) {
    if (line.starts_with("```")) {
      in_code = !in_code;
    } else if (in_code) {
      shown += fmt::format("    \033[36m{}\033[0m\n", line.str());
    } else if (line.starts_with("#")) {
      shown += fmt::format("\033[1m{}\033[0m\n", line.ltrim("# ").str());
    } else {
      shown += line.str() + "\n";
    }
  }
  return shown;
}

}  // namespace

int list_rules(const Options& options) {
  if (!options.request.paths.empty()) {
    throw Error("'rules' takes no argument; to lint a folder of that name, write ./rules");
  }
  size_t width = 0;
  for (const rules::Rule& rule : rules::catalogue()) width = std::max(width, rule.name.size());
  llvm::json::Array json;
  std::string table;
  for (const rules::Rule& rule : rules::catalogue()) {
    const std::string_view level = report::name_of(rule.level);
    table += fmt::format("{:{}}  {:7}  {}\n", rule.name, width, level, rule.summary);
    json.push_back(llvm::json::Object{{"rule", llvm::StringRef(rule.name)},
                                      {"level", llvm::StringRef(level)},
                                      {"summary", llvm::StringRef(rule.summary)}});
  }
  print(options.format == "json" ? print_json(std::move(json)) : table);
  return kExitClean;
}

int explain_rule(const Options& options) {
  if (options.request.paths.size() != 1) throw Error("name one rule: trainlint explain RULE");
  std::string_view separator;
  for (const rules::Rule* rule : pipeline::rules_matching(options.request.paths.front())) {
    const std::string_view page = report::rule_page(rule->name);
    if (page.empty()) throw Error("this build has no page for '{}'", rule->name);
    print(std::exchange(separator, "\n"));
    print(wants_colour(options.colour) ? for_terminal(page) : std::string(page));
  }
  return kExitClean;
}

}  // namespace trainlint::cli
