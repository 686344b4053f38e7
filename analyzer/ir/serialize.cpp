#include "analyzer/ir/serialize.h"

#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <bit>
#include <type_traits>

#include "analyzer/ir/validate.h"

namespace trainlint::ir {
namespace {

// One list of fields per record serves both directions.
template <typename Archive, typename Record>
void transfer_fields(Archive& io, Record& r) {
  using Plain = std::remove_const_t<Record>;
  if constexpr (std::is_same_v<Plain, Location>) {
    io(r.file, r.line, r.column, r.length);
  } else if constexpr (std::is_same_v<Plain, Range>) {
    io(r.begin, r.end, r.first_line, r.last_line);
  } else if constexpr (std::is_same_v<Plain, Node>) {
    io(r.kind, r.flags, r.type, r.at, r.range, r.number, r.name, r.owner, r.signature, r.children);
  } else if constexpr (std::is_same_v<Plain, Type>) {
    io(r.kind, r.wrapper, r.is_reference, r.is_const, r.is_library, r.name, r.arguments);
  } else if constexpr (std::is_same_v<Plain, Function>) {
    io(r.name, r.signature, r.owner, r.role, r.is_file_local, r.is_pattern, r.is_test, r.at,
       r.result, r.slot_count, r.parameters, r.initializers, r.body);
  } else if constexpr (std::is_same_v<Plain, Class>) {
    io(r.name, r.at, r.is_abstract, r.has_constructor, r.bases, r.fields, r.virtual_methods);
  } else {
    io(r.files, r.types, r.functions, r.classes, r.globals, r.lost);
  }
}

template <typename T>
concept Integral = std::is_integral_v<T> || std::is_enum_v<T>;

constexpr unsigned kDigitBits = 7;
constexpr unsigned kMoreDigits = 1U << kDigitBits;

class Writer {
 public:
  template <typename... Fields>
  void operator()(const Fields&... fields) {
    (write(fields), ...);
  }
  std::string take() { return std::move(bytes_); }

 private:
  void write_number(uint64_t number) {
    for (; number >= kMoreDigits; number >>= kDigitBits) {
      bytes_ += static_cast<char>(number | kMoreDigits);
    }
    bytes_ += static_cast<char>(number);
  }
  // A string is spelled out once and named by its index afterwards.
  void write(const std::string& text) {
    const auto [entry, is_new] = strings_.try_emplace(text, strings_.size());
    write_number(entry->second);
    if (!is_new) return;
    write_number(text.size());
    bytes_ += text;
  }
  void write(double number) { write_number(llvm::byteswap(std::bit_cast<uint64_t>(number))); }
  template <typename T>
  void write(const std::vector<T>& items) {
    write_number(items.size());
    for (const T& item : items) write(item);
  }
  template <typename T>
  void write(const T& value) {
    if constexpr (Integral<T>) {
      write_number(static_cast<uint64_t>(value));
    } else {
      transfer_fields(*this, value);
    }
  }

  std::string bytes_;
  llvm::StringMap<size_t> strings_;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}
  template <typename... Fields>
  void operator()(Fields&... fields) {
    (read(fields), ...);
  }
  [[nodiscard]] bool read_everything() const { return !failed_ && rest_.empty(); }

 private:
  uint64_t fail() {
    failed_ = true;
    rest_ = {};
    return 0;
  }
  uint64_t read_number() {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += kDigitBits) {
      const auto digit = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      number |= static_cast<uint64_t>(digit % kMoreDigits) << shift;
      if (digit < kMoreDigits) return number;
    }
    return fail();
  }
  uint64_t read_size() {
    const uint64_t size = read_number();
    return size <= rest_.size() ? size : fail();
  }
  void read(std::string& text) {
    const uint64_t index = read_number();
    if (index == strings_.size()) {
      const uint64_t size = read_size();
      strings_.push_back(rest_.substr(0, size));
      rest_.remove_prefix(size);
    }
    if (index < strings_.size()) {
      text = strings_[index];
    } else {
      fail();
    }
  }
  void read(double& number) { number = std::bit_cast<double>(llvm::byteswap(read_number())); }
  template <typename T>
  void read(std::vector<T>& items) {
    constexpr uint64_t kTrustedSize = 64;
    const uint64_t size = ++depth_ <= kMaxNesting ? read_size() : fail();
    items.clear();
    items.reserve(std::min(size, kTrustedSize));
    while (items.size() < size && !failed_) read(items.emplace_back());
    --depth_;
  }
  template <typename T>
  void read(T& value) {
    if constexpr (Integral<T>) {
      value = static_cast<T>(read_number());
    } else {
      transfer_fields(*this, value);
    }
  }

  std::string_view rest_;
  std::vector<std::string_view> strings_;
  unsigned depth_ = 0;
  bool failed_ = false;
};

}  // namespace

std::string serialize(const Unit& unit) {
  Writer writer;
  writer(unit);
  return writer.take();
}

std::optional<Unit> deserialize(std::string_view bytes) {
  Reader reader(bytes);
  Unit unit;
  reader(unit);
  if (!reader.read_everything() || !is_well_formed(unit)) return std::nullopt;
  return unit;
}

}  // namespace trainlint::ir
