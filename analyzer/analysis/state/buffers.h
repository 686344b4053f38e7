#pragma once

#include <llvm/ADT/DenseMap.h>

#include <vector>

#include "analyzer/analysis/state/heap.h"
#include "analyzer/analysis/state/recorder.h"

namespace trainlint::analysis {

/// The lifetimes of the vectors, arrays and images that tensors borrow their memory from.
class Buffers {
 public:
  Buffers(Store& store, Recorder& recorder, Heap& heap)
      : store_(store), recorder_(recorder), heap_(heap) {}

  /// Records a `from_blob` over the buffer, which is 0 if it is not known.
  LoanId lend(ObjectId buffer, Loan loan);
  /// Notes a use of the tensor, in case its buffer has gone.
  void note_use(const Tensor& tensor);
  /// Notes that a member holds the value, in case that is a tensor over a buffer.
  void note_member(const Value& value, CellId member);

  /// Notes that a variable holds the value, or with cell 0 that something else does. An image's
  /// pixels last as long as any of its holders, so only those with a single one are followed.
  void note_holder(const Value& value, CellId cell);
  /// The memory in the value has another owner now, as after `std::move`.
  void give_away(const Value& value, int depth = 0);
  /// Notes that nothing holds the buffer beyond the current statement.
  void note_temporary(ObjectId buffer);

  [[nodiscard]] bool is_lent(ObjectId buffer) const {
    return !buffers_.lookup(buffer).loans.empty();
  }
  /// The buffer ends, while its function returns this value.
  void end(ObjectId id, const Value& returned);
  /// The variable ends. Its memory goes with it, unless the function returns that.
  void end_variable(CellId cell, const Value& returned);
  [[nodiscard]] size_t temporary_count() const { return temporaries_.size(); }
  /// Ends the temporaries but for the first `keep`.
  void end_temporaries(size_t keep, const Value& returned);

  /// A new image, with pixels of its own.
  Image make_image(uint8_t channels, Element element);
  /// The pixels of `image` have been written anew, with its type.
  void retype(const Image& image) {
    if (image.pixels != 0) buffers_[image.pixels].image = image;
  }
  /// The image whose pixels these are; one of unknown type for any other buffer.
  [[nodiscard]] Image image_in(ObjectId buffer) const { return buffers_.lookup(buffer).image; }
  /// The pixels are written through another matrix, so their order is unknown.
  void forget_channels(ObjectId buffer) { buffers_[buffer].image.channels = 0; }

 private:
  struct Buffer {
    Image image;
    CellId holder = 0;
    bool is_shared = false;
    llvm::SmallVector<LoanId, 1> loans;
    llvm::SmallVector<CellId, 1> members;  ///< That were given a tensor over it.
  };

  bool borrows(const Value& value, LoanId loan, int depth = 0);

  Store& store_;
  Recorder& recorder_;
  Heap& heap_;
  llvm::DenseMap<ObjectId, Buffer> buffers_;
  llvm::DenseMap<LoanId, ObjectId> lenders_;
  std::vector<ObjectId> temporaries_;
};

}  // namespace trainlint::analysis
