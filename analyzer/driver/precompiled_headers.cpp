#include "analyzer/driver/precompiled_headers.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include "analyzer/driver/run_job.h"
#include "analyzer/project/installation.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/text.h"

namespace trainlint::driver {
namespace {

/// Raise this when the worker precompiles differently. Rebuilding the frontend must not.
constexpr unsigned kFormat = 2;
/// The time limit is meant for the user's files; LibTorch's headers are known to end.
constexpr unsigned kSecondsToPrecompile = 300;

/// These choose how LibTorch is linked or the platform is addressed, not what its API means.
/// Builds differ in them for no reason that matters here.
bool is_incidental(std::string_view macro) {
  return llvm::is_contained({"_GLIBCXX_USE_CXX11_ABI", "C10_USE_GLOG", "C10_USE_GFLAGS", "USE_CUDA",
                             "USE_DISTRIBUTED", "USE_RPC", "USE_TENSORPIPE", "_GNU_SOURCE",
                             "_USE_MATH_DEFINES", "NOMINMAX", "__STDC_FORMAT_MACROS"},
                            macro);
}

project::Macros among(project::Macros macros, const std::vector<std::string>& sorted_names) {
  std::erase_if(macros, [&](const auto& macro) {
    return !std::ranges::binary_search(sorted_names, project::macro_name(macro.first));
  });
  return macros;
}

/// Null if it cannot be read.
std::unique_ptr<llvm::MemoryBuffer> map_file(const std::string& path) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  return file ? std::move(*file) : nullptr;
}

std::string file_key(const PrecompiledHeader& header) {
  return "precompiled header " + header.checksum;
}

std::string first_defect(const Problems& problems) {
  if (!problems.missing_headers.empty()) {
    return fmt::format("'{}' not found", problems.missing_headers.front().text);
  }
  if (problems.errors.empty()) return {};
  const Problem& error = problems.errors.front();
  return fmt::format("{}:{}: {}", error.file, error.line, error.text);
}

}  // namespace

bool PrecompiledHeaders::is_current(const std::string& identity) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = current_.try_emplace(identity);
  if (is_new) {
    const auto dependencies = cache_.load<Dependencies>("dependencies " + identity);
    entry->second = dependencies && checker_.still_hold(*dependencies);
  }
  return entry->second;
}

bool PrecompiledHeaders::is_usable(const PrecompiledHeader& header) {
  project::Cache::mark_used(header.file);
  const auto bytes = is_current(header.identity) ? map_file(header.file) : nullptr;
  return bytes && text::digest(bytes->getBuffer()) == header.checksum;
}

std::optional<PrecompiledHeader> PrecompiledHeaders::build(Job recipe, const MemoryFile& output) {
  recipe.output = output.path();
  recipe.limits = {.seconds = kSecondsToPrecompile};
  Reply reply = run_job(worker_, recipe);
  const auto bytes = map_file(recipe.output);
  if (!reply.failure.empty() || !bytes || bytes->getBufferSize() == 0) return std::nullopt;
  std::erase_if(reply.tested_macros, is_incidental);
  PrecompiledHeader header{.identity = text::digest(archive::pack(reply.dependencies)),
                           .checksum = text::digest(bytes->getBuffer()),
                           .tested_macros = reply.tested_macros,
                           .macros = among(recipe.unit.flags.macros, reply.tested_macros),
                           .defect = first_defect(reply.problems),
                           .file = recipe.output};
  cache_.store_file(file_key(header), bytes->getBuffer());
  cache_.store("dependencies " + header.identity, reply.dependencies);
  return header;
}

const PrecompiledHeader* PrecompiledHeaders::obtain(Job recipe) {
  project::Macros& macros = recipe.unit.flags.macros;
  std::erase_if(macros, [](const auto& macro) { return is_incidental(macro.first); });
  const auto fits = [&](const PrecompiledHeader& header) {
    return among(macros, header.tested_macros) == header.macros;
  };
  const std::string clang =
      paths::join(project::Installation::of_worker(worker_).prefix, TRAINLINT_CLANG_LIBRARY);
  const std::string key =
      archive::pack(kFormat, answer(Question::kStamp, clang, {}), recipe.unit.path,
                    recipe.unit.flags.standard, recipe.unit.libtorch, recipe.library_arguments);
  Family& family = [&]() -> Family& {
    const std::scoped_lock lock(mutex_);
    return families_[key];
  }();
  const std::scoped_lock family_lock(family.mutex);
  if (const auto ready = std::ranges::find_if(family.ready, fits); ready != family.ready.end()) {
    return &*ready;
  }
  if (family.has_failed) return nullptr;

  const project::Cache::Lock process_lock(cache_, key);
  using Variants = std::vector<PrecompiledHeader>;
  Variants variants = cache_.load<Variants>(key).value_or(Variants{});
  if (const auto stored = std::ranges::find_if(variants, fits); stored != variants.end()) {
    stored->file = cache_.path_of(file_key(*stored));
    if (is_usable(*stored)) return &family.ready.emplace_back(*stored);
  }
  const std::optional<PrecompiledHeader> built = build(recipe, family.files.emplace_back());
  family.has_failed = !built;
  if (!built) return nullptr;
  std::erase_if(variants, fits);
  variants.push_back(*built);
  cache_.store(key, variants);
  return &family.ready.emplace_back(*built);
}

}  // namespace trainlint::driver
