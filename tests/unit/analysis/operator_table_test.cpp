#include <gtest/gtest.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Regex.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>

#include "analyzer/support/files.h"
#include "analyzer/torch/layers.h"
#include "analyzer/torch/name_table.h"
#include "analyzer/torch/operators.h"

// Compares the table with the headers of the LibTorch that TRAINLINT_TEST_LIBTORCH names, or else
// of the one that the build uses.
namespace trainlint::torch {
namespace {

using llvm::StringRef;

std::string include_folder() {
  const char* named = std::getenv("TRAINLINT_TEST_LIBTORCH");
  return named != nullptr ? named : TRAINLINT_LIBTORCH_INCLUDE;
}

std::string header(const std::string& path) { return read_bytes(include_folder() + path).text; }

std::string headers_in(const std::string& folder) {
  std::string all;
  for (const auto& file :
       std::filesystem::recursive_directory_iterator(include_folder() + folder)) {
    all += read_bytes(file.path()).text;
  }
  return all;
}

/// The first group of each line that matches.
std::vector<std::string> matches(StringRef text, const char* pattern) {
  const llvm::Regex regex(pattern);
  std::vector<std::string> found;
  for (const StringRef line : llvm::split(text, '\n')) {
    if (llvm::SmallVector<StringRef> groups; regex.match(line, &groups))
      found.emplace_back(groups[1]);
  }
  return found;
}

Version version() {
  const std::string text =
      header("/torch/headeronly/version.h") + header("/torch/csrc/api/include/torch/version.h");
  const auto number = [&](const char* pattern) {
    return static_cast<uint16_t>(std::stoi(matches(text, pattern).at(0)));
  };
  return {number("define TORCH_VERSION_MAJOR ([0-9]+)"),
          number("define TORCH_VERSION_MINOR ([0-9]+)")};
}

using Parameters = std::vector<std::string>;

/// For each row, the parameters' names in each of ATen's schemas that it stands for.
std::map<const Operator*, std::vector<Parameters>> schemas() {
  const std::string text = header("/ATen/RegistrationDeclarations.h");
  std::map<const Operator*, std::vector<Parameters>> found;
  for (const StringRef line : llvm::split(text, '\n')) {
    const auto [name, rest] = line.split("\"aten::").second.split('(');
    Parameters& parameters = found[find_operator(name.split('.').first)].emplace_back();
    for (const StringRef parameter : llvm::split(rest.split(") ->").first, ", ")) {
      if (parameter != "*") parameters.emplace_back(parameter.split('=').first.rsplit(' ').second);
    }
  }
  return found;
}

/// Empty for a LibTorch that keeps the lists in a source file.
std::map<std::string, CastPolicy> listed_policies() {
  static const NameTable<CastPolicy> lists = {
      {CastPolicy::kLower, "LOWER_PRECISION_FP"},
      {CastPolicy::kFp32, "FP32 FP32_SET_OPT_DTYPE DIFFERENT_REDISPATCH_SIGNATURE"},
      {CastPolicy::kPromote, "PROMOTE"},
  };
  const std::string text = header("/ATen/autocast_mode.h");
  std::map<std::string, CastPolicy> policies;
  const CastPolicy* list = nullptr;
  for (StringRef line : llvm::split(text, '\n')) {
    if (line.consume_front("#define AT_FORALL_")) list = lists.find(line.split('(').first);
    for (std::string& name : matches(line, R"(^ +_\((ADD_NS\([a-z0-9_]+|[a-z0-9_]+))")) {
      if (list != nullptr) policies[name.substr(name.find('(') + 1)] = *list;
    }
    if (!line.ends_with("\\")) list = nullptr;
  }
  return policies;
}

TEST(OperatorTable, HasOneRowForEachName) {
  for (const Operator* row : all_operators()) EXPECT_EQ(find_operator(row->name), row) << row->name;
}

TEST(OperatorTable, NamesWhatLibTorchDeclares) {
  const auto registered = schemas();
  const std::string frontend = header("/ATen/core/TensorBody.h") +
                               header("/ATen/core/TensorBase.h") +
                               headers_in("/torch/csrc/api/include/torch/nn/functional") +
                               header("/torch/csrc/api/include/torch/nn/utils/rnn.h") +
                               header("/torch/csrc/autograd/generated/variable_factories.h");
  const Version installed = version();
  for (const Operator* row : all_operators()) {
    if (!row->exists.include(installed)) continue;
    const std::string name = " " + std::string(row->name);
    const bool is_in_frontend =
        StringRef(frontend).contains(name + "(") || StringRef(frontend).contains(name + "2d(");
    EXPECT_TRUE(row->has(kFrontendOnly) ? is_in_frontend : registered.contains(row)) << row->name;
  }
}

TEST(OperatorTable, GivesArgumentsTheirPositions) {
  auto registered = schemas();
  size_t checked = 0;
  for (const Operator* row : all_operators()) {
    for (const Parameter& parameter : {row->wait.parameter, row->wait.waiver, row->matrix}) {
      if (parameter.name.empty() || row->has(kFrontendOnly)) continue;
      const auto has_it_there = [&](const Parameters& schema) {
        return parameter.position < schema.size() && schema[parameter.position] == parameter.name;
      };
      EXPECT_TRUE(llvm::any_of(registered[row], has_it_there)) << row->name << parameter.name;
      ++checked;
    }
  }
  EXPECT_GT(checked, 0);
}

TEST(OperatorTable, HasTheCastPoliciesOfAutocast) {
  const std::map<std::string, CastPolicy> policies = listed_policies();
  const Version installed = version();
  if (installed < Version{2, 4}) GTEST_SKIP() << "its header does not list them";
  std::set<const Operator*> listed;
  for (const auto& [name, policy] : policies) {
    if (name.starts_with('_')) continue;  // Users do not call these.
    const Operator* row = find_operator(name);
    ASSERT_NE(row, nullptr) << name;
    EXPECT_EQ(row->policy_in(installed), policy) << name;
    listed.insert(row);
  }
  for (const Operator* row : all_operators()) {
    const CastPolicy policy = row->policy_in(installed);
    if (policy == CastPolicy::kNone || policy == CastPolicy::kForbidden) continue;
    EXPECT_NE(listed.contains(row), row->has(kCastsInside)) << row->name;
  }
}

TEST(LayerTable, GivesEachOfLibTorchsLayersAnOperatorOfTheTable) {
  const std::vector<std::string> classes = matches(
      headers_in("/torch/csrc/api/include/torch/nn/modules"), R"(^TORCH_MODULE\(([A-Za-z0-9]+)\))");
  EXPECT_GT(classes.size(), 100);
  for (const std::string& name : classes) {
    const std::optional<ModuleInfo> module = find_module("torch::nn::" + name + "Impl");
    ASSERT_TRUE(module) << name;
    EXPECT_TRUE(module->role != ModuleRole::kLayer || find_operator(module->op)) << name;
  }
}

}  // namespace
}  // namespace trainlint::torch
