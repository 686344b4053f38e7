#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <tuple>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

#include "basics.h"
#include "graph_cache.h"
#include "tensor_tree.h"

namespace trainlint {
namespace detail {

using Modules = std::vector<std::shared_ptr<torch::nn::Module>>;

template <typename Module>
std::shared_ptr<torch::nn::Module> as_base(const std::shared_ptr<Module>& module) {
  TORCH_CHECK(module != nullptr, "trainlint: graphed() was given a null module");
  return std::const_pointer_cast<std::remove_const_t<Module>>(module);
}

template <typename Module>
struct ModuleCall {
  template <typename... Arguments>
  auto operator()(Arguments&&... arguments) const {
    return module->forward(std::forward<Arguments>(arguments)...);
  }
  std::shared_ptr<Module> module;
};

template <typename Function>
struct IsModuleCall : std::false_type {};
template <typename Module>
struct IsModuleCall<ModuleCall<Module>> : std::true_type {};

template <typename Given, typename = void>
struct IsModule : std::false_type {};
template <typename Given>
struct IsModule<Given, decltype(void(module_pointer(std::declval<Given&>())->is_training()))>
    : std::true_type {};

#if TRAINLINT_TORCH_AT_LEAST(2, 1)
/// Moves a value's tensors out, and adds all else that it holds to `settings`.
template <typename Value>
Tensors take_tensors(Value& value, std::vector<int64_t>& settings) {
  Tensors tensors;
  const auto note = [&](int64_t number) { settings.push_back(number); };
  walk(value,
       {[&](torch::Tensor& tensor) { tensors.push_back(std::exchange(tensor, {})); }, note, note});
  return tensors;
}

template <typename Value>
Tensors tensors_in(Value& value) {
  Tensors tensors;
  walk(value, {[&](torch::Tensor& tensor) { tensors.push_back(tensor); }});
  return tensors;
}

/// Calls a function through its graphs. `Arguments` are the types as the caller passed them.
template <typename Function, typename Result, typename... Arguments>
class TypedCall {
 public:
  using Values = std::tuple<std::decay_t<Arguments>...>;
  using IsKnown = AllOf<Tree<Values>::value, Tree<Result>::value>;

  static Result make(std::false_type /*is known*/, GraphCache& graphs,
                     const std::shared_ptr<Function>& function, const Modules& /*modules*/,
                     Arguments&&... arguments) {
    graphs.notify("an argument or its result is of a type that may hide tensors");
    return (*function)(std::forward<Arguments>(arguments)...);
  }

  static Result make(std::true_type /*is known*/, GraphCache& graphs,
                     const std::shared_ptr<Function>& function, const Modules& modules,
                     Arguments&&... arguments) {
    Values values(arguments...);
    FlatCall call;
    call.settings.push_back(reinterpret_cast<intptr_t>(&typeid(TypedCall)));
    call.arguments = take_tensors(values, call.settings);
    call.modules = modules;
    call.run = [function, values](const Tensors& tensors) {
      return run(*function, filled(values, tensors), std::index_sequence_for<Arguments...>());
    };
    std::unique_ptr<Result> eager;
    const auto run_eagerly = [&] {
      eager = std::make_unique<Result>((*function)(std::forward<Arguments>(arguments)...));
      return tensors_in(*eager);
    };
    FlatResult result;
    const bool is_replayed = graphs.call(call, run_eagerly, result);
    return filled(is_replayed ? *static_cast<const Result*>(result.frame.get()) : *eager,
                  result.tensors);
  }

 private:
  template <size_t... Indices>
  static FlatResult run(Function& function, Values values, std::index_sequence<Indices...>) {
    const Tensors before = tensors_in(values);
    // Arguments that were passed as temporaries are copied, so that 'values' stays whole.
    Result result = function(
        static_cast<std::conditional_t<std::is_reference<Arguments>::value, Arguments,
                                       std::decay_t<Arguments>>>(std::get<Indices>(values))...);
    const Tensors after = tensors_in(values);
    if (!std::equal(before.begin(), before.end(), after.begin(), after.end(),
                    std::mem_fn(&torch::Tensor::is_same))) {
      throw Obstacle("it changes one of its arguments");
    }
    FlatResult flat;
    walk(result, {[&](torch::Tensor& tensor) { flat.tensors.push_back(std::exchange(tensor, {})); },
                  [](int64_t) {}, [](int64_t) { throw Obstacle("it returns a host value"); }});
    flat.frame = std::make_shared<const Result>(std::move(result));
    return flat;
  }
};
#else
/// Before LibTorch 2.1 every call runs eagerly.
struct GraphCache {
  explicit GraphCache(const std::string& /*name*/) {}
  void reset() {}
  [[nodiscard]] uint64_t replays() const { return 0; }
};
inline std::shared_ptr<GraphCache> graphs_of(const torch::nn::Module& module) {
  return std::make_shared<GraphCache>(module.name());
}
#endif

}  // namespace detail

/// A call that is replayed as a CUDA graph once it has warmed up. See graphed().
template <typename Function>
class Graphed {
 public:
  Graphed(Function function, detail::Modules modules, std::shared_ptr<detail::GraphCache> graphs)
      : function_(std::make_shared<Function>(std::move(function))),
        modules_(std::move(modules)),
        graphs_(std::move(graphs)) {}

  template <typename... Arguments>
  auto operator()(Arguments&&... arguments) const& {
#if TRAINLINT_TORCH_AT_LEAST(2, 1)
    if (!detail::graphs_are_switched_off()) {
      using Result = std::decay_t<decltype((*function_)(std::forward<Arguments>(arguments)...))>;
      using Call = detail::TypedCall<Function, Result, Arguments...>;
      return Call::make(typename Call::IsKnown(), *graphs_, function_, modules_,
                        std::forward<Arguments>(arguments)...);
    }
#endif
    return (*function_)(std::forward<Arguments>(arguments)...);
  }

  template <typename... Arguments>
  auto operator()(Arguments&&... arguments) const&& {
    static_assert(detail::IsModuleCall<Function>::value,
                  "a lambda's graphs live in the result of graphed(): keep it outside the loop");
    return (*this)(std::forward<Arguments>(arguments)...);
  }

  /// Drops the graphs. Call it after changing a host value that the call reads.
  void reset() const { graphs_->reset(); }
  /// How many calls have been replayed.
  [[nodiscard]] uint64_t replays() const { return graphs_->replays(); }

 private:
  std::shared_ptr<Function> function_;
  detail::Modules modules_;
  std::shared_ptr<detail::GraphCache> graphs_;
};

/// 'graphed(model)(x)' computes 'model->forward(x)'. The graphs belong to the module, so this can
/// be written inside the loop. A replay runs no host code: see trainlint's docs/remedies.md.
template <typename Module, std::enable_if_t<detail::IsModule<Module>::value, int> = 0>
auto graphed(Module&& module) {
  const auto pointer = detail::module_pointer(module);
  const auto base = detail::as_base(pointer);
  using Call = detail::ModuleCall<typename decltype(pointer)::element_type>;
  return Graphed<Call>(Call{pointer}, {base}, detail::graphs_of(*base));
}

/// The same for a function that uses these modules. The graphs belong to the result.
template <typename Function, typename... Used,
          std::enable_if_t<!detail::IsModule<Function>::value, int> = 0>
auto graphed(Function function, Used&&... modules) {
  return Graphed<Function>(std::move(function),
                           {detail::as_base(detail::module_pointer(modules))...},
                           std::make_shared<detail::GraphCache>("a graphed function"));
}

}  // namespace trainlint
