#include "rules/cpu_program.h"

#include <fmt/format.h>
#include <llvm/ADT/SetVector.h>

#include <optional>

#include "analyzer/ir/queries.h"
#include "rules/check.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

bool names_gpu(llvm::StringRef code) {
  code = code.split("//").first;
  return code.contains("kCUDA") || code.contains("DeviceType::CUDA") || code.contains("\"cuda") ||
         code.contains(".cuda()");
}

/// The innermost `#if` round the first line that names a GPU behind one.
std::optional<Note> condition_over_gpu(const std::string& file, const fixes::SourceText& text) {
  std::vector<Note> open;
  uint32_t number = 0;
  for (uint32_t at = 0; at < text.size();
       at = text.line_end(at) + std::max<size_t>(text.line_break(at).size(), 1)) {
    const llvm::StringRef line = text.slice(at, text.line_end(at)).trim();
    ++number;
    const llvm::StringRef directive = line.starts_with("#") ? line.drop_front().ltrim() : "";
    // An include guard is no choice of device.
    const bool is_guard = directive.starts_with("ifndef") &&
                          text.slice(text.line_end(at), text.size()).ltrim().starts_with("#define");
    if (directive.starts_with("if"))
      open.push_back({{file, number, 1}, is_guard ? "" : line.str()});
    if (directive.starts_with("endif") && !open.empty()) open.pop_back();
    if (directive.empty() && !open.empty() && !open.back().message.empty() && names_gpu(line))
      return open.back();
  }
  return std::nullopt;
}

}  // namespace

Note explain_cpu_program(const Facts& facts, fixes::Sources& sources) {
  const analysis::Run& run = facts.run();
  const Note entry = describe_entry(run.entry);
  llvm::SetVector<llvm::StringRef> files;
  for (const analysis::FunctionRef function : run.entered) files.insert(function.file());
  for (const llvm::StringRef file : files) {
    if (const std::optional<Note> condition =
            condition_over_gpu(file.str(), sources.of(file.str()))) {
      return {
          condition->at,
          fmt::format("the GPU is named only behind '{}'; define its macro after '--' (-- -DNAME)",
                      condition->message)};
    }
  }
  for (const analysis::FunctionRef function : run.entered) {
    Site named;
    ir::walk(function->body, [&](const ir::Node& node) {
      const bool is_gpu =
          node.kind == ir::Kind::kGlobal &&
          torch::find_constant(node.name).value_or(torch::Options{}).device == torch::Device::kGpu;
      if (is_gpu && named.node == nullptr) named = {function.unit, function.entity, &node, &node};
    });
    if (named.node != nullptr)
      return {
          position_of(named),
          fmt::format("'{}' never moves a tensor to the GPU that is named here", entry.message)};
  }
  return {entry.at, fmt::format("nothing that '{}' reaches names a GPU", entry.message)};
}

}  // namespace trainlint::rules
