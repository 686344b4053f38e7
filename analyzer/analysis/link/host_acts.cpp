#include "analyzer/analysis/link/host_acts.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/conventions.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/layers.h"
#include "analyzer/torch/name_table.h"
#include "analyzer/torch/runtime.h"

namespace trainlint::analysis {
namespace {

using ir::Kind;
using ir::TypeKind;
using torch::is_one_of;

constexpr std::string_view kReadingMethods =
    "size length empty at front back top begin end cbegin cend rbegin rend count find contains "
    "data c_str str substr compare starts_with ends_with get value value_or has_value load "
    "operator() lower_bound upper_bound";
constexpr std::string_view kWritingAlgorithms =
    "swap exchange getline sort stable_sort shuffle fill fill_n iota copy copy_n transform "
    "generate reverse rotate tie memcpy memset";

constexpr std::string_view kWritersOfFirstArgument =
    "sprintf snprintf vsprintf vsnprintf sprintf_s strcpy strncpy strcat strncat strftime fgets "
    "fread memmove to_chars format_to format_to_n";

bool is_stream(const ir::Type& type) {
  return type.is_library && type.name.starts_with("std::") && type.name.ends_with("stream");
}

bool is_generator(const ir::Type& type) {
  return type.is_library && follows(type.name, Convention::kDrawsRandom);
}

bool is_outside(const ir::Node& node) {
  return node.has(ir::kLibrary) || node.has(ir::kUnresolved);
}

bool calls_system(const ir::Unit& unit, const ir::Node& call) {
  const std::string_view name = torch::leaf_of(call.name);
  if (call.name.starts_with("__") || !call.has(ir::kLibrary) || call.has(ir::kNoReturn) ||
      torch::find_runtime_call(call.name) == torch::RuntimeCall::kReadClock) {
    return false;
  }
  if (torch::is_libtorch_name(call.name)) return is_one_of(name, "save load manual_seed");
  if (call.name.starts_with("std::filesystem::") || follows(name, Convention::kSleeps) ||
      is_one_of(name, "getenv system fopen fread fgets fflush srand")) {
    return true;
  }
  // Of C's functions, those from numbers to a number are taken to be mathematics.
  const auto is_number = [&](const ir::Node& part) {
    return ir::is_number(unit.types[part.type].kind) || part.type == 0;
  };
  return name == call.name &&
         (call.children.empty() || !is_number(call) || !llvm::all_of(call.children, is_number));
}

bool changes_receiver(const ir::Unit& unit, const ir::Node& call) {
  const ir::Type& receiver = unit.types[call.children[0].type];
  if (!call.signature.empty() || is_option(receiver.kind)) return false;
  // These give the tensor other memory.
  if (receiver.kind == TypeKind::kTensor)
    return is_one_of(call.name, "set_data set_ resize_ reset");
  if (torch::is_settings_class(receiver.name)) return call.children.size() > 1;
  if (torch::is_libtorch_name(call.owner)) {
    return is_one_of(call.name,
                     "train eval to push_back insert register_module register_parameter "
                     "register_buffer replace_module set_lr set_current_seed");
  }
  const bool is_library = call.has(ir::kLibrary) || is_container_or_callable(receiver.kind);
  const bool is_fixed = receiver.is_const && receiver.wrapper == ir::Wrapper::kNone;
  return is_library && !is_fixed && !is_one_of(call.name, kReadingMethods);
}

}  // namespace

std::string_view describe(HostAct act) {
  switch (act) {
    case HostAct::kReads:
    case HostAct::kPicksWeights:
      return "reads a host value";
    case HostAct::kWrites:
      return "changes something on the host that outlives the call";
    case HostAct::kPrints:
      return "prints or logs";
    case HostAct::kDrawsRandom:
      return "draws a host random number";
    case HostAct::kCallsSystem:
      return "calls the system or another library";
    case HostAct::kLeavesHook:
      return "registers a hook";
    case HostAct::kRunsUnread:
      return "runs code that was not read";
  }
  return {};
}

std::optional<HostAct> act_of(const ir::Unit& unit, const ir::Node& node) {
  if (is_generator(unit.types[node.type])) return HostAct::kDrawsRandom;
  if (node.kind == Kind::kMethodCall && is_one_of(node.name, "register_hook retain_grad")) {
    return HostAct::kLeavesHook;
  }
  if (node.kind == Kind::kMethodCall || (node.kind == Kind::kBinary && node.name == "<<")) {
    const ir::Type& receiver = unit.types[node.children[0].type];
    const ir::Node* name = name_in(node.children[0]);
    const std::string& stream = name != nullptr ? unit.types[name->type].name : receiver.name;
    if (is_stream(receiver) && !stream.ends_with("ifstream") && !stream.ends_with("stringstream")) {
      return HostAct::kPrints;
    }
  }
  if ((node.kind != Kind::kCall && node.kind != Kind::kGlobal) || !is_outside(node)) return {};
  if (follows(node.name, Convention::kPrints) || node.name == "c10::warn") return HostAct::kPrints;
  if (!torch::is_libtorch_name(node.name)) {
    if (has_word(node.name, MacroWord::kLogs)) return HostAct::kPrints;
    if (follows(node.name, Convention::kDrawsRandom)) return HostAct::kDrawsRandom;
  }
  if (node.kind == Kind::kCall && calls_system(unit, node)) return HostAct::kCallsSystem;
  return {};
}

const ir::Node* name_in(const ir::Node& expression) {
  switch (expression.kind) {
    case Kind::kLocal:
    case Kind::kGlobal:
    case Kind::kField:
    case Kind::kThis:
      return &expression;
    case Kind::kIndex:
    case Kind::kUnary:
    case Kind::kCast:
      return name_in(expression.children[0]);
    case Kind::kBinary:
      return expression.name == "<<" ? name_in(expression.children[0]) : nullptr;
    case Kind::kMethodCall:
      return expression.signature.empty() ? name_in(expression.children[0]) : nullptr;
    case Kind::kCall:
      return is_one_of(expression.name, "std::get std::ref std::back_inserter std::begin") &&
                     !expression.children.empty()
                 ? name_in(expression.children[0])
                 : nullptr;
    default:
      return nullptr;
  }
}

llvm::SmallVector<const ir::Node*, 2> names_written_by(const ir::Unit& unit, const ir::Node& node) {
  llvm::SmallVector<const ir::Node*, 2> names;
  const auto type_of = [&](const ir::Node& part) -> const ir::Type& {
    return unit.types[part.type];
  };
  const auto add = [&](const ir::Node& operand) {
    if (const ir::Node* name = name_in(operand)) names.push_back(name);
  };
  if (node.kind == Kind::kAssign) {
    const ir::Node& target = node.children[0];
    const ir::Node* name = name_in(target);
    const bool is_in_place = name != nullptr && type_of(target).kind == TypeKind::kTensor &&
                             (node.name != "=" || (name != &target && target.kind != Kind::kUnary &&
                                                   type_of(*name).kind == TypeKind::kTensor));
    if (!is_in_place) add(target);
  } else if (node.kind == Kind::kUnary && is_one_of(node.name, "++ --")) {
    add(node.children[0]);
  } else if (node.kind == Kind::kBinary && is_one_of(node.name, "<< >>") &&
             is_stream(type_of(node.children[0]))) {
    add(node.children[0]);
    if (node.name == ">>") add(node.children[1]);
  } else if (is_call(node.kind) && node.signature.empty()) {
    if (node.kind == Kind::kMethodCall && changes_receiver(unit, node)) add(node.children[0]);
    const bool writes_all = node.kind == Kind::kCall && !torch::is_libtorch_name(node.name) &&
                            is_one_of(torch::leaf_of(node.name), kWritingAlgorithms);
    if (node.kind == Kind::kCall && !node.children.empty() &&
        is_one_of(torch::leaf_of(node.name), kWritersOfFirstArgument)) {
      add(node.children[0]);
    }
    for (const ir::Node& argument : node.children) {
      const bool is_address = argument.kind == Kind::kUnary && argument.name == "&";
      const bool is_handle =
          node.kind == Kind::kCall && node.name.find("::") == std::string::npos &&
          type_of(argument).kind == TypeKind::kClass && !type_of(argument).is_const &&
          type_of(argument).wrapper == ir::Wrapper::kPointer;
      if (writes_all || is_address || is_handle || is_generator(type_of(argument))) add(argument);
    }
  }
  return names;
}

bool is_pure_library_call(const ir::Unit& unit, const ir::Node& node) {
  const std::string& home = node.kind == Kind::kMethodCall ? node.owner : node.name;
  const bool is_known = home.starts_with("std::") || torch::is_libtorch_name(home) ||
                        home.find("::") == std::string::npos;
  const bool calls_back = node.name == "operator()";
  return node.has(ir::kLibrary) && is_known && !calls_back && !act_of(unit, node) &&
         !torch::find_runtime_call(node.name) && names_written_by(unit, node).empty();
}

}  // namespace trainlint::analysis
