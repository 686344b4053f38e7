#include "analyzer/project/configuration.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <functional>
#include <map>
#include <set>

#include "analyzer/project/compile_flags.h"
#include "analyzer/project/yaml.h"
#include "analyzer/support/error.h"
#include "analyzer/support/files.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/subprocess.h"
#include "analyzer/support/text.h"

namespace trainlint::project {
namespace {

using Kind = YamlNode::Kind;
using Node = const YamlNode&;

class Reader {
 public:
  explicit Reader(const std::string& path) : path_(path) {
    result_.folder = paths::parent(path);
    result_.exclude = PathPatterns(result_.folder);
  }

  Configuration read(Node root) && {
    const std::map<std::string_view, std::function<void(Node)>> keys{
        {"version", [&](Node value) { one_of(value, {"1"}); }},
        {"select", [&](Node value) { result_.select = rules_in(value); }},
        {"ignore", [&](Node value) { result_.ignore = rules_in(value); }},
        {"levels", [&](Node value) { read_levels(value); }},
        {"exclude", [&](Node value) { add_patterns(value, result_.exclude); }},
        {"per-path-ignores", [&](Node value) { read_path_ignores(value); }},
        {"flags", [&](Node value) { read_flags(value); }},
        {"libtorch", [&](Node value) { result_.libtorch = path_in(value); }},
        {"build-dir", [&](Node value) { result_.build_folder = path_in(value); }},
        {"baseline", [&](Node value) { result_.baseline = path_in(value); }},
        {"step-functions", [&](Node value) { result_.step_functions = functions_in(value); }},
        {"waiting-functions", [&](Node value) { result_.waiting_functions = functions_in(value); }},
        {"report-unused-nolint",
         [&](Node value) {
           result_.report_unused_nolint = one_of(value, {"true", "false"}) == "true";
         }},
    };
    for_each_entry(root, [&](Node key, Node value) {
      const auto known = keys.find(key.text);
      if (known == keys.end()) {
        const auto names = llvm::to_vector(llvm::make_first_range(keys));
        const std::string hint = text::did_you_mean(key.text, {names.begin(), names.end()});
        fail(key, fmt::format("unknown key '{}'{}", key.text,
                              hint.empty() ? "; the keys are " + llvm::join(names, ", ") : hint));
      }
      if (value.kind != Kind::kNothing) known->second(value);
    });
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::string place(Node node) const {
    return fmt::format("{}:{}", path_, node.line);
  }
  [[noreturn]] void fail(Node node, const std::string& message) const {
    throw Error("{}: {}", place(node), message);
  }

  void for_each_entry(Node map, const std::function<void(Node, Node)>& visit) const {
    if (map.kind != Kind::kMap && map.kind != Kind::kNothing) fail(map, "expected 'key: value'");
    std::set<std::string> seen;
    for (size_t at = 0; at + 1 < map.items.size(); at += 2) {
      Node key = map.items[at];
      if (!seen.insert(text_in(key)).second) fail(key, fmt::format("'{}' is set twice", key.text));
      YamlNode value = map.items[at + 1];
      if (value.kind == Kind::kNothing) value.line = key.line;
      visit(key, value);
    }
  }

  [[nodiscard]] const std::string& text_in(Node node) const {
    if (node.kind != Kind::kText) fail(node, "expected a single value");
    return node.text;
  }

  std::string one_of(Node node, const std::vector<std::string_view>& choices) const {
    std::string choice = llvm::StringRef(text_in(node)).lower();
    if (!llvm::is_contained(choices, choice)) {
      fail(node, fmt::format("expected {}, not '{}'", llvm::join(choices, " or "), node.text));
    }
    return choice;
  }

  /// One value stands for a list of one.
  [[nodiscard]] std::vector<YamlNode> list_in(Node node) const {
    if (node.kind == Kind::kMap) fail(node, "expected a list");
    std::vector<YamlNode> items = node.kind == Kind::kList ? node.items : std::vector{node};
    std::erase_if(items, [](Node item) { return item.kind == Kind::kNothing; });
    return items;
  }

  [[nodiscard]] std::string path_in(Node node) const {
    const std::string& path = text_in(node);
    return path.starts_with("~/") ? paths::join(environment_variable("HOME"), path.substr(2))
                                  : paths::join(result_.folder, path);
  }

  [[nodiscard]] std::vector<RulePattern> rules_in(Node node) const {
    std::vector<RulePattern> rules;
    for (Node item : list_in(node)) {
      llvm::SmallVector<llvm::StringRef> names;
      llvm::SplitString(text_in(item), names, ", \n");
      for (const llvm::StringRef name : names) rules.push_back({name.str(), place(item)});
    }
    return rules;
  }

  [[nodiscard]] std::vector<std::string> functions_in(Node node) const {
    std::vector<std::string> functions;
    for (Node item : list_in(node)) {
      llvm::StringRef name = text_in(item);
      name.consume_front("::");
      if (!name.ends_with("operator()")) name.consume_back("()");
      functions.push_back(name.str());
    }
    return functions;
  }

  void add_patterns(Node node, PathPatterns& patterns) {
    for (Node item : list_in(node)) {
      const std::string& pattern = text_in(item);
      if (pattern.starts_with('!')) {
        result_.hints.push_back(
            fmt::format("{}: '{}' takes nothing back: '!' has no special meaning in a pattern",
                        place(item), pattern));
      }
      try {
        patterns.add(pattern);
      } catch (const Error& error) {
        fail(item, error.what());
      }
    }
  }

  void read_levels(Node map) {
    for_each_entry(map, [&](Node rule, Node level) {
      result_.levels.push_back(
          {{rule.text, place(rule)}, one_of(level, {"error", "warning", "advice", "off"})});
    });
  }

  void read_path_ignores(Node map) {
    for_each_entry(map, [&](Node pattern, Node rules) {
      PathIgnore ignore{PathPatterns(result_.folder), rules_in(rules)};
      add_patterns(pattern, ignore.paths);
      result_.path_ignores.push_back(std::move(ignore));
    });
  }

  void read_flags(Node node) {
    for (Node item : list_in(node)) llvm::append_range(result_.flags, split_command(text_in(item)));
  }

  const std::string& path_;
  Configuration result_;
};

}  // namespace

Configuration parse_configuration(std::string_view text, const std::string& path) {
  return Reader(path).read(parse_yaml(text, path));
}

Configuration read_configuration(const std::string& path) {
  if (path.empty()) return {};
  return parse_configuration(read_document(path, "the configuration"), path);
}

}  // namespace trainlint::project
