#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

/// A binary form for flat records that only the same build reads. A record lists its members in
/// `static auto fields(auto& self) { return std::tie(...); }`.
namespace trainlint::archive {

template <typename T>
concept Scalar = std::is_integral_v<T> || std::is_enum_v<T>;

class Writer {
 public:
  template <typename T>
  void write(const T& value) {
    if constexpr (Scalar<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      std::apply([this](const auto&... field) { (this->write(field), ...); }, T::fields(value));
    }
  }
  void write(const std::string& text) {
    write(static_cast<uint32_t>(text.size()));
    bytes_ += text;
  }
  template <typename T>
  void write(const std::vector<T>& items) {
    write(static_cast<uint32_t>(items.size()));
    for (const T& item : items) write(item);
  }
  template <typename T>
  void write(const std::map<std::string, T>& items) {
    write(static_cast<uint32_t>(items.size()));
    for (const auto& [key, item] : items) {
      write(key);
      write(item);
    }
  }
  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}
  [[nodiscard]] bool read_everything() const { return !failed_ && rest_.empty(); }

  template <typename T>
  void read(T& value) {
    if constexpr (Scalar<T>) {
      const std::string_view bytes = take(sizeof value);
      if (!failed_) std::memcpy(&value, bytes.data(), bytes.size());
    } else {
      std::apply([this](auto&... field) { (this->read(field), ...); }, T::fields(value));
    }
  }
  void read(bool& flag) {
    uint8_t byte = 0;
    read(byte);
    flag = byte != 0;
  }
  void read(std::string& text) { text = take(read_size()); }
  template <typename T>
  void read(std::vector<T>& items) {
    items.clear();
    for (uint32_t left = read_size(); left > 0 && !failed_; --left) read(items.emplace_back());
  }
  template <typename T>
  void read(std::map<std::string, T>& items) {
    for (uint32_t left = read_size(); left > 0 && !failed_; --left) {
      std::string key;
      read(key);
      read(items[key]);
    }
  }

 private:
  std::string_view take(size_t size) {
    failed_ = failed_ || size > rest_.size();
    if (failed_) return {};
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  uint32_t read_size() {
    uint32_t size = 0;
    read(size);
    return size;
  }

  std::string_view rest_;
  bool failed_ = false;
};

template <typename... Values>
std::string pack(const Values&... values) {
  Writer writer;
  (writer.write(values), ...);
  return writer.take();
}

/// Returns nothing for bytes that are cut short or left over.
template <typename T>
std::optional<T> unpack(std::string_view bytes) {
  Reader reader(bytes);
  T value{};
  reader.read(value);
  if (!reader.read_everything()) return std::nullopt;
  return value;
}

}  // namespace trainlint::archive
