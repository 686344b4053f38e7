#include "analyzer/report/remedies_copy.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MD5.h>

#include <array>

namespace trainlint::report {
namespace {

constexpr std::string_view kRemedies =
#include "remedies.inc"
    ;

/// Add one when a released header changes: tr -d ' \t\r\n' < trainlint_remedies.h | md5sum
constexpr std::array<llvm::StringRef, 1> kEarlierDigests{"dc11f44ec8c3451cdc1f621d3be48ef4"};

}  // namespace

std::string_view remedies_text() { return kRemedies; }

bool is_earlier_remedies(std::string_view text) {
  llvm::StringRef without_mark = text;
  without_mark.consume_front("\xEF\xBB\xBF");
  std::string bare = without_mark.str();
  std::erase_if(bare, llvm::isSpace);
  return llvm::is_contained(kEarlierDigests,
                            llvm::MD5::hash(llvm::arrayRefFromStringRef(bare)).digest().str());
}

std::string remedies_in_place_of(std::string_view copy) {
  const llvm::StringRef line_end = llvm::StringRef(copy).contains("\r\n") ? "\r\n" : "\n";
  llvm::SmallVector<llvm::StringRef> lines;
  llvm::StringRef(kRemedies).split(lines, '\n');
  return llvm::join(lines, line_end);
}

}  // namespace trainlint::report
