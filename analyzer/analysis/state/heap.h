#pragma once

#include <deque>

#include "analyzer/analysis/state/object.h"
#include "analyzer/analysis/state/store.h"

namespace trainlint::analysis {

class Recorder;

/// The objects of a run, and what can be done to them whatever their class.
class Heap {
 public:
  Heap(Store& store, Recorder& recorder) : store_(store), recorder_(recorder) {}

  ObjectId create(ObjectKind kind);
  Value make(ContainerKind kind, llvm::ArrayRef<Value> items);
  /// A sequence of unknown length whose elements are all like `element`.
  Value make_sequence_of(const Value& element);
  Object& operator[](ObjectId id) { return objects_[id]; }
  [[nodiscard]] ObjectId next_id() const { return static_cast<ObjectId>(objects_.size()); }
  /// The caller knows that it is one.
  Module& module(ObjectId id) { return objects_[id].kind.get<Module>(); }
  /// The first object that the value may be, if it is one.
  Object* first(const Value& value);

  /// The field's cell, which starts as `initial` if the object has none yet.
  CellId field(ObjectId id, std::string_view name, const Value& initial = {});
  [[nodiscard]] Value read_field(ObjectId id, std::string_view name) const;

  void append(ObjectId id, const Value& value);
  /// The cells that `container[key]` may denote; with an unknown key, all of them.
  Place elements(const Value& container, const Value& key = {});
  /// The tensors in a value: itself, or those in the containers that it is.
  void collect_tensors(const Value& value, llvm::SmallVectorImpl<Tensor>& tensors, int depth = 0);

  /// What copying does: containers and plain structs are duplicated, the rest is shared.
  Value copy(const Value& value);
  /// Drops the provisional objects from a set that also has their replacements.
  void settle(Value& value) const;

  /// Drops what is known of the numbers, strings, sizes and pointers in a cell, and in the struct
  /// there.
  void forget(CellId cell, int depth = 0);

 private:
  void forget_left_out(CellId element);

  Store& store_;
  Recorder& recorder_;
  std::deque<Object> objects_{1};
};

}  // namespace trainlint::analysis
