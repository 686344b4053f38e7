#include "analyzer/analysis/state/buffers.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <utility>

namespace trainlint::analysis {
namespace {

constexpr int kDeepestPart = 3;

void note_late_use(Loan& loan, Loan::LateUse use, const Site& site) {
  if (loan.use != Loan::LateUse::kNone) return;
  loan.use = use;
  loan.late_use = site;
}

}  // namespace

LoanId Buffers::lend(ObjectId buffer, Loan loan) {
  std::vector<Loan>& loans = recorder_.run().loans;
  const auto id = static_cast<LoanId>(loans.size());
  loan.has_ended = store_.allocate(Value::number(0));
  loans.push_back(loan);
  if (buffer != 0) buffers_[lenders_[id] = buffer].loans.push_back(id);
  return id;
}

void Buffers::note_use(const Tensor& tensor) {
  Loan& loan = recorder_.run().loans[tensor.loan];
  if (tensor.loan != 0 && store_.read(loan.has_ended).constant() == 1) {
    note_late_use(loan, Loan::LateUse::kRead, recorder_.site);
  }
}

void Buffers::note_member(const Value& value, CellId member) {
  // Only an object from before the program's start is sure to outlive every buffer.
  const ObjectId buffer = lenders_.lookup(value.or_default<Tensor>().loan);
  if (buffer != 0 && store_.existed_before(member, 0)) {
    buffers_[buffer].members.push_back(member);
  }
}

void Buffers::note_holder(const Value& value, CellId cell) {
  const ObjectId pixels = value.or_default<Image>().pixels;
  if (pixels == 0) return;
  Buffer& buffer = buffers_[pixels];
  if (cell == 0 || (buffer.holder != 0 && buffer.holder != cell)) buffer.is_shared = true;
  buffer.holder = cell;
}

void Buffers::give_away(const Value& value, int depth) {
  note_holder(value, 0);
  for (const ObjectId id : value.objects()) {
    if (heap_[id].kind.is<Container>()) buffers_[id].is_shared = true;
    if (depth == kDeepestPart || heap_[id].module()) continue;
    for (const auto& field : heap_[id].fields) give_away(store_.read(field.second), depth + 1);
  }
}

void Buffers::note_temporary(ObjectId buffer) {
  if (buffer != 0 && buffers_.lookup(buffer).holder == 0) temporaries_.push_back(buffer);
}

bool Buffers::borrows(const Value& value, LoanId loan, int depth) {
  if (value.or_default<Tensor>().loan == loan) return true;
  const auto holds_it = [&](CellId cell) { return borrows(store_.read(cell), loan, depth + 1); };
  return depth < kDeepestPart &&
         llvm::any_of(
             value.objects(),
             [&](ObjectId id) {
               return !heap_[id].module() &&
                      (std::ranges::any_of(heap_[id].items, holds_it, &Item::cell) ||
                       llvm::any_of(llvm::make_second_range(heap_[id].fields), holds_it));
             });
}

void Buffers::end(ObjectId id, const Value& returned) {
  const auto buffer = buffers_.find(id);
  if (buffer == buffers_.end() || buffer->second.is_shared) return;
  for (const LoanId lent : buffer->second.loans) {
    Loan& loan = recorder_.run().loans[lent];
    store_.write(loan.has_ended, Value::number(1));
    loan.end = recorder_.site;
    if (borrows(returned, lent)) note_late_use(loan, Loan::LateUse::kReturned, {});
    // In a whole program, a later use would be seen.
    const auto keeps_it = [&](CellId member) { return borrows(store_.read(member), lent); };
    if (recorder_.run().entry.is_library && llvm::any_of(buffer->second.members, keeps_it)) {
      note_late_use(loan, Loan::LateUse::kStored, {});
    }
  }
}

void Buffers::end_variable(CellId cell, const Value& returned) {
  const Value held = store_.read(cell);
  if (const ObjectId pixels = held.or_default<Image>().pixels) {
    Buffer& buffer = buffers_[pixels];
    if (buffer.holder != cell) return;
    // A matrix that is returned passes to the caller.
    if (returned.or_default<Image>().pixels == pixels) {
      buffer.holder = 0;
    } else {
      end(pixels, returned);
    }
  }
  const ObjectIds ids = held.objects();
  if (ids.size() == 1 && !llvm::is_contained(returned.objects(), ids.front()))
    end(ids.front(), returned);
}

void Buffers::end_temporaries(size_t keep, const Value& returned) {
  for (; temporaries_.size() > keep; temporaries_.pop_back()) end(temporaries_.back(), returned);
}

Image Buffers::make_image(uint8_t channels, Element element) {
  const Image image{channels, element, heap_.create(Record{})};
  return buffers_[image.pixels].image = image;
}

}  // namespace trainlint::analysis
