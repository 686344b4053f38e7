#include "rules/fixes/editor.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/ir/queries.h"
#include "analyzer/support/paths.h"

namespace trainlint::rules::fixes {

using ir::Kind;

void withhold(std::string_view reason, const Site& site) {
  if (site.node == nullptr || site.node->at.line == 0) throw Withheld(std::string(reason));
  throw Withheld(fmt::format("{} ({}:{})", reason, paths::name(file_of(site)), site.node->at.line));
}

Fix Editor::finish() && {
  // Insertions at one place keep the order in which they were made.
  llvm::stable_sort(fix_.edits, comes_before);
  fix_.is_safe = fix_.is_safe && !fix_.title.empty();
  return std::move(fix_);
}

void Editor::require_editable(const Site& site) {
  const ir::Node* node = site.node;
  if (node != nullptr && node->has(ir::kMacro)) withhold("the code is in a macro", site);
  if (node == nullptr || (node->has(ir::kRecovered) && !llvm::is_contained(accepted_, node)) ||
      node->range.begin >= node->range.end || node->range.end > source(site).size()) {
    withhold("the code was not understood", site);
  }
  if (paths::name(file_of(site)) == kRemediesHeader) withhold("the code is a remedy's", site);
}

void Editor::require_understood(const Site& site) {
  require_editable(site);
  ir::walk(*site.node, [&](const ir::Node& part) {
    if (part.kind == Kind::kLost || part.has(ir::kRecovered)) {
      withhold("the code was not understood", site);
    }
  });
}

std::string Editor::text_of(const Site& site) {
  require_understood(site);
  return source(site).slice(site.node->range.begin, site.node->range.end).str();
}

uint32_t Editor::dot_of(const Site& call) {
  require_understood(call);
  const SourceText& text = source(call);
  const uint32_t begin = call.node->range.begin;
  llvm::StringRef before = text.slice(begin, text.offset_of(call.node->at)).rtrim();
  if (before.consume_back("template")) before = before.rtrim();
  if (call.node->kind != Kind::kMethodCall || !before.consume_back(".")) {
    withhold("the call is not of the form 'tensor.method()'", call);
  }
  // A comment may end the line before the dot, and would swallow what follows.
  const uint32_t after_object = call.node->children[0].range.end;
  const auto dot = static_cast<uint32_t>(begin + before.size());
  const bool has_comment = text.slice(after_object, dot).contains("//");
  return has_comment ? dot : static_cast<uint32_t>(begin + before.rtrim().size());
}

std::string Editor::object_of(const Site& call) {
  return source(call).slice(call.node->range.begin, dot_of(call)).str();
}

std::string Editor::new_name(const Site& site, const std::string& wanted) {
  const auto is_taken = [&](const std::string& name) {
    const auto has_name = [&](const ir::Node& node) { return node.name == name; };
    return llvm::any_of(site.function->parameters, has_name) ||
           ir::contains(site.function->body, has_name);
  };
  std::string name = wanted;
  for (int number = 2; is_taken(name); ++number) name = fmt::format("{}_{}", wanted, number);
  return name;
}

void Editor::replace(const Site& site, uint32_t begin, uint32_t end, std::string text) {
  require_editable(site);
  Edit edit{file_of(site), begin, end, std::move(text), header_};
  // Code that runs several times is edited once.
  if (!llvm::is_contained(fix_.edits, edit)) fix_.edits.push_back(std::move(edit));
}

void Editor::replace(const Site& site, std::string text) {
  require_understood(site);
  replace(site, site.node->range.begin, site.node->range.end, std::move(text));
}

void Editor::rename(const Site& call, std::string name) {
  require_understood(call);
  const uint32_t begin = source(call).offset_of(call.node->at);
  const uint32_t end = begin + call.node->at.length;
  if (!llvm::StringRef(call.node->name).ends_with(source(call).slice(begin, end))) {
    withhold("the function is called under another name", call);
  }
  replace(call, call.node->kind == Kind::kCall ? call.node->range.begin : begin, end,
          std::move(name));
}

void Editor::drop_call(const Site& call) { replace(call, dot_of(call), call.node->range.end, ""); }

void Editor::wrap(const Site& site, std::string before, std::string after) {
  require_understood(site);
  const auto [begin, end, first_line, last_line] = site.node->range;
  if (!before.empty()) replace(site, begin, begin, std::move(before));
  if (!after.empty()) replace(site, end, end, std::move(after));
}

}  // namespace trainlint::rules::fixes
