#include "analyzer/analysis/link/entry_points.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>

#include <map>

#include "analyzer/analysis/conventions.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/layers.h"
#include "analyzer/torch/name_table.h"
#include "analyzer/torch/operators.h"
#include "analyzer/torch/runtime.h"

namespace trainlint::analysis {
namespace {

using ir::Kind;

/// Constructors and destructors are called by naming their class.
std::string call_name(const ir::Function& function) {
  const bool by_class = function.role == ir::FunctionRole::kConstructor ||
                        function.role == ir::FunctionRole::kDestructor;
  return without_template_arguments(torch::leaf_of(by_class ? function.owner : function.name));
}

bool calls_model(const ir::Unit& unit, const ir::Node& node) {
  if (node.kind != Kind::kMethodCall) return false;
  const ir::Type& receiver = unit.types[node.children[0].type];
  return torch::is_one_of(node.name, "forward run_method") ||
         (node.name == "operator()" &&
          (receiver.wrapper == ir::Wrapper::kModuleHolder ||
           torch::is_one_of(receiver.name, "torch::jit::Method torch::jit::Module")));
}

bool touches_memory(const ir::Type& type, const ir::Node& node) {
  if (node.kind == Kind::kConstruct) return torch::find_guard(type.name).has_value();
  const torch::Operator* op =
      is_call(node.kind) ? torch::find_operator(torch::leaf_of(node.name)) : nullptr;
  return op != nullptr &&
         (op->work == torch::Work::kRawAccess || op->shape == torch::ShapeRule::kOverBuffer);
}

bool derives_from(const ir::Unit& unit, const std::string& name,
                  llvm::function_ref<bool(std::string_view)> is_wanted, int depth = 0) {
  constexpr int kDeepestBase = 8;
  if (is_wanted(name)) return true;
  const auto record = std::ranges::find(unit.classes, name, &ir::Class::name);
  return record != unit.classes.end() && depth < kDeepestBase &&
         llvm::any_of(
             record->bases,
             [&](ir::TypeId base) {
               return derives_from(unit, unit.types[base].name, is_wanted, depth + 1);
             });
}

/// A module's methods are parts of a model, and no loop's passes.
bool is_of_module(FunctionRef method) {
  return derives_from(*method.unit, method->owner,
                      [](std::string_view name) { return torch::find_module(name).has_value(); });
}

/// A loader calls those of datasets and transforms, out of sight.
bool is_of_data_pipeline(FunctionRef method) {
  return derives_from(*method.unit, method->owner,
                      [](std::string_view name) { return name.starts_with("torch::data::"); });
}

bool is_backward(const ir::Node& node) {
  if (node.kind == Kind::kCall) return node.name == "torch::autograd::backward";
  return node.kind == Kind::kMethodCall && node.name == "backward" &&
         (node.owner.empty() || node.has(ir::kLibrary));
}

}  // namespace

bool EntryPoint::is_test() const { return function->is_test || is_test_file(function.file()); }

EntryPoints::Source EntryPoints::summarize(FunctionRef function) {
  Source source{.function = function};
  bool has_loop = false;
  bool has_tensors = false;
  bool reads_clock = false;
  const auto visit = [&](const ir::Node& node) {
    const ir::Type& type = function.unit->types[node.type];
    source.holds_backward = source.holds_backward || is_backward(node);
    source.runs_model = source.runs_model || calls_model(*function.unit, node);
    source.is_checked_alone = source.is_checked_alone || touches_memory(type, node);
    has_loop = has_loop || node.kind == Kind::kLoop || node.kind == Kind::kForEach;
    has_tensors = has_tensors || type.kind == ir::TypeKind::kTensor;
    if (node.kind == Kind::kCall || node.kind == Kind::kFunction ||
        node.kind == Kind::kMethodCall) {
      reads_clock = reads_clock || torch::find_runtime_call(node.name);
      // Calling a module holder calls `forward`; LibTorch's own functions call no user's namesake.
      if (node.name == "operator()" || node.name.ends_with("::apply")) {
        source.callees.emplace_back("forward");
      }
      if (!node.has(ir::kLibrary) ||
          (node.kind == Kind::kMethodCall && !node.has(ir::kQualified))) {
        if (!is_backward(node)) source.callees.emplace_back(torch::leaf_of(node.name));
      }
    } else if (node.kind == Kind::kConstruct || node.kind == Kind::kDeclare) {
      if (!type.is_library && !type.name.empty() && !type.is_reference) {
        source.callees.push_back(without_template_arguments(torch::leaf_of(type.name)));
      }
    }
  };
  for (const ir::Node& initializer : function->initializers) ir::walk(initializer, visit);
  ir::walk(function->body, visit);
  llvm::sort(source.callees);
  source.callees.erase(llvm::unique(source.callees), source.callees.end());
  const bool runs_model = llvm::is_contained(source.callees, "forward");
  source.trains = source.holds_backward;
  source.runs_model =
      source.runs_model && !is_of_module(function) && call_name(*function.entity) != "forward";
  if (has_tensors && is_of_data_pipeline(function)) source.is_checked_alone = true;
  source.matters = source.trains || source.runs_model ||
                   (has_tensors && (reads_clock || (has_loop && runs_model)));
  return source;
}

EntryPoints::EntryPoints(const Symbols& symbols) {
  std::map<std::tuple<uint32_t, uint32_t, std::string_view>, size_t> by_place;
  for (const SourceUnit& unit : symbols.input().units) {
    for (const ir::Function& defined : unit.ir->functions) {
      const FunctionRef function{unit.ir, &defined};
      const auto [place, is_new] = by_place.try_emplace(
          {defined.at.line, defined.at.column, function.file()}, sources_.size());
      source_of_[&defined] = place->second;
      if (is_new) {
        sources_.push_back(summarize(function));
      } else if (sources_[place->second].function->is_pattern && !defined.is_pattern) {
        sources_[place->second] = summarize(function);
      }
    }
  }
  for (const auto& [index, source] : llvm::enumerate(sources_)) {
    for (const std::string& callee : source.callees) callers_[callee].push_back(index);
    if (llvm::is_contained(symbols.input().step_functions, source.function->name)) {
      source.trains = source.matters = true;
    }
  }
  spread(&Source::trains);
  spread(&Source::runs_model);
  spread(&Source::matters);
}

void EntryPoints::spread(bool Source::* property) {
  std::vector<const Source*> open;
  for (const Source& source : sources_) {
    if (source.*property) open.push_back(&source);
  }
  llvm::StringSet<> done;
  while (!open.empty()) {
    const std::string name = call_name(*open.back()->function.entity);
    open.pop_back();
    if (!done.insert(name).second) continue;
    for (const size_t caller : callers_[name]) {
      if (!std::exchange(sources_[caller].*property, true)) open.push_back(&sources_[caller]);
    }
  }
}

void EntryPoints::mark_entered(const ir::Function& function) {
  sources_[source_of_.at(&function)].entered = true;
}

void EntryPoints::mark_called_once(FunctionRef step) {
  sources_[source_of_.at(step.entity)].is_called_once = true;
}

void EntryPoints::mark_looped(FunctionRef step) {
  sources_[source_of_.at(step.entity)].is_looped = true;
}

bool EntryPoints::has_caller(const Source& source, bool only_unentered) const {
  const auto callers = callers_.find(call_name(*source.function.entity));
  return callers != callers_.end() && llvm::any_of(callers->second, [&](size_t index) {
           return &sources_[index] != &source && !(only_unentered && sources_[index].entered);
         });
}

std::vector<EntryPoint> EntryPoints::take(llvm::function_ref<bool(const Source&)> wanted) {
  std::vector<EntryPoint> taken;
  for (const Source& source : sources_) {
    if (source.entered || !wanted(source)) continue;
    const bool is_library = !is_main(*source.function.entity) && !source.function->is_test;
    taken.push_back(
        {source.function, is_library, is_library && (source.trains || source.runs_model)});
  }
  for (const EntryPoint& entry : taken) mark_entered(*entry.function.entity);
  return taken;
}

std::vector<EntryPoint> EntryPoints::next_round() {
  std::vector<EntryPoint> round;
  if (!std::exchange(gave_mains_, true)) {
    round = take([](const Source& source) { return is_main(*source.function.entity); });
  }
  if (round.empty()) {
    round = take([&](const Source& source) {
      return source.matters && (source.function->is_test || !has_caller(source, false));
    });
  }
  // Training code that has callers and was still not entered: a call could not be followed.
  const bool training_left = llvm::any_of(
      sources_, [](const Source& source) { return source.holds_backward && !source.entered; });
  if (round.empty() && training_left) {
    for (Source& source : sources_) source.trains = source.holds_backward && !source.entered;
    spread(&Source::trains);
    round = take([&](const Source& source) { return source.trains && !has_caller(source, true); });
    if (round.empty()) round = take([](const Source& source) { return source.holds_backward; });
  }
  if (!round.empty()) return round;
  for (Source& source : sources_) {
    if (source.is_called_once && !std::exchange(source.is_looped, true)) {
      round.push_back({source.function, /*is_library=*/true, /*is_repeated=*/true});
    }
  }
  if (!round.empty()) return round;
  round = take([](const Source& source) { return source.is_checked_alone; });
  for (EntryPoint& entry : round)
    entry = {.function = entry.function, .is_library = true, .is_fragment = true};
  return round;
}

}  // namespace trainlint::analysis
