#include "analyzer/lsp/shortcut.h"

#include <llvm/ADT/StringRef.h>

#include "analyzer/ir/serialize.h"
#include "analyzer/lsp/graft.h"
#include "analyzer/support/text.h"

namespace trainlint::lsp {
namespace {

/// Of the text that can change what a header means, which ends at the last #include, and of the
/// text that two sets of flags can read differently, which is inside conditions.
uint64_t hash_preprocessing(std::string_view text) {
  size_t includes_end = 0;
  int depth = 0;
  std::string conditional;
  for (const llvm::StringRef line : text::lines(text)) {
    const llvm::StringRef code = llvm::StringRef(text::without_bom(line)).ltrim();
    const llvm::StringRef directive = code.starts_with("#") ? code.drop_front().ltrim() : "";
    if (directive.starts_with("include")) includes_end = line.end() - text.data();
    if (directive.starts_with("if")) ++depth;
    if (depth > 0) conditional.append(line).push_back('\n');
    if (directive.starts_with("endif")) --depth;
  }
  return text::hash(conditional.append(text.substr(0, includes_end)));
}

uint64_t hash_file(const std::string& path, const UnsavedFiles& unsaved) {
  return text::hash(read_source(path, unsaved).text);
}

}  // namespace

Reference Reference::of(const driver::ParsedUnit& parsed, const project::UnitPlan& plan,
                        std::string_view text, const UnsavedFiles& unsaved) {
  if (!parsed.ir || !parsed.problems.empty()) return {};
  Reference reference{.text_hash = text::hash(text),
                      .preprocessing_hash = hash_preprocessing(text),
                      .plan = archive::pack(plan),
                      .ir = ir::serialize(*parsed.ir)};
  for (const std::string& path : parsed.files_read) {
    if (path != parsed.path) reference.header_hashes[path] = hash_file(path, unsaved);
  }
  return reference;
}

void Shortcut::set_reference(Reference reference) {
  if (reference.ir.empty()) return;
  const bool is_new = reference.text_hash != reference_.text_hash || reference.ir != reference_.ir;
  if (reference.preprocessing_hash != reference_.preprocessing_hash) is_trusted_ = false;
  reference_ = std::move(reference);
  if (is_new) compare();
}

bool Shortcut::receive(uint64_t text_hash, std::string ir) {
  const bool replaces = text_hash == received_hash_ && ir != received_ir_;
  received_hash_ = text_hash;
  received_ir_ = std::move(ir);
  compare();
  return replaces;
}

void Shortcut::compare() {
  if (received_hash_ != reference_.text_hash) return;
  const std::optional<ir::Unit> whole = ir::deserialize(reference_.ir);
  const std::optional<ir::Unit> received = ir::deserialize(received_ir_);
  is_trusted_ = whole && received && agree_on_main_file(*whole, *received);
}

bool Shortcut::applies_to(std::string_view text) const {
  return is_trusted_ && hash_preprocessing(text) == reference_.preprocessing_hash;
}

bool Shortcut::is_worth_awaiting(std::string_view text, bool clangd_is_done) const {
  const uint64_t hash = text::hash(text);
  return hash != received_hash_ && (hash == expected_hash_ || !clangd_is_done) && applies_to(text);
}

bool Shortcut::has_ir_for(std::string_view text) const {
  return !received_ir_.empty() && text::hash(text) == received_hash_ && applies_to(text);
}

std::optional<driver::ParsedUnit> Shortcut::take(const project::UnitPlan& plan,
                                                 std::string_view text,
                                                 const UnsavedFiles& unsaved) const {
  if (!has_ir_for(text) || archive::pack(plan) != reference_.plan) return std::nullopt;
  driver::ParsedUnit parsed{.path = plan.path, .targets = plan.targets, .files_read = {plan.path}};
  for (const auto& [path, hash] : reference_.header_hashes) {
    // clangd reads headers from the disk, even while they are being edited.
    if (unsaved.contains(path) || hash_file(path, unsaved) != hash) return std::nullopt;
    parsed.files_read.push_back(path);
  }
  const std::optional<ir::Unit> whole = ir::deserialize(reference_.ir);
  const std::optional<ir::Unit> edited = ir::deserialize(received_ir_);
  // Only the worker's parse tells the user of lost code.
  if (whole && edited && edited->lost.empty()) parsed.ir = graft(*whole, *edited);
  if (!parsed.ir) return std::nullopt;
  return parsed;
}

}  // namespace trainlint::lsp
