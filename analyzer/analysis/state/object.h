#pragma once

#include <llvm/ADT/DenseMap.h>

#include <string_view>
#include <vector>

#include "analyzer/analysis/link/symbols.h"
#include "analyzer/analysis/state/value.h"
#include "analyzer/torch/layers.h"

namespace trainlint::analysis {

/// An instance of a class, the project's or a library's, that is no module.
struct Record {};

enum class ContainerKind : uint8_t {
  kSequence,  ///< Also loaders.
  kMap,       ///< Its items are the mapped values.
  kTuple,
  kTie,  ///< A tuple of references.
};

struct Container {
  ContainerKind kind = ContainerKind::kSequence;
  OpId made_by = 0;  ///< For a loader, the call that made it.
};

/// One of LibTorch's modules, or an instance of a class that derives from one.
struct Module {
  torch::ModuleInfo info;
  CellId weights = 0;   ///< A Tensor that stands for all its own parameters and buffers.
  CellId training = 0;  ///< Whether it is in training mode.
  uint32_t built_layer = 0;
  bool has_other_sizes = false;  ///< Its weights were replaced, or it stands for several layers.
  bool is_looked_after = false;  ///< It was registered, frozen or asked for its parameters.
  std::vector<ObjectId> children;
};

/// Local variables by their numbers. A lambda sees only a few of its function's.
using Slots = llvm::DenseMap<uint64_t, Place>;

/// A lambda or a function's address.
struct Closure {
  Site code;
  Value self;
  bool is_bound = false;  ///< It is `self.*method`.
  Slots captured = Slots();
};

struct Item {
  CellId cell = 0;
  bool is_provisional = false;
  bool is_uncertain = false;  ///< It stands for any number of elements, or for none.
};

/// What an object holds by position: a container's elements, the layers of a Sequential, or the
/// leading arguments of an options class.
struct Elements {
  std::vector<Item> items;
  bool has_exact_items = true;  ///< Item `i` is element `i`, and there are no others.
  bool is_ever_emptied = false;
  Tick last_filled = 0;
  Tick last_popped = 0;
  /// These stand for the size and the keys, so that a test of them can be matched with a change.
  CellId size = 0;
  CellId keys = 0;
};

/// The class of what `std::bind` returns. Its items are the callable and the arguments.
inline constexpr std::string_view kBoundCall = "(bound call)";

using ObjectKind = OneOf<Record, Container, Module, Closure>;

/// Something with an identity. Its fields and items are cells; which cells it has only grows.
struct Object : Elements {
  ObjectKind kind;
  /// Made in a loop's first, exploring pass, so the pass that is recorded makes it again.
  bool is_provisional = false;
  ScopeId born_in = 0;
  ClassRef record;
  std::string_view library_class;  ///< Its own class, or its base, if that is LibTorch's.
  /// A class's members, or the entries of a map whose keys are constants.
  std::vector<std::pair<std::string_view, CellId>> fields;

  [[nodiscard]] bool is_instance() const { return kind.is<Record>() || kind.is<Module>(); }
  [[nodiscard]] bool is(ContainerKind wanted) const {
    return kind.is<Container>() && kind.as<Container>()->kind == wanted;
  }
  [[nodiscard]] const Module* module() const { return kind.as<Module>(); }
  Module* module() { return kind.as<Module>(); }
  [[nodiscard]] const Closure* closure() const { return kind.as<Closure>(); }

  [[nodiscard]] bool is_callable() const {
    return closure() != nullptr || library_class == kBoundCall;
  }

  [[nodiscard]] CellId field(std::string_view name) const {
    for (const auto& [known, cell] : fields) {
      if (known == name) return cell;
    }
    return 0;
  }
};

}  // namespace trainlint::analysis
