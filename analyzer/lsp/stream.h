#pragma once

#include <poll.h>

#include <string>
#include <string_view>
#include <vector>

namespace trainlint::lsp {

/// Bytes to and from another process. Nothing here blocks, so no slow reader stalls the relay.
class Stream {
 public:
  /// Takes over the descriptors, which may be the same; `output` may be -1.
  Stream(int input, int output);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// Adds what must happen for transfer() to have work.
  void add_events(std::vector<pollfd>& events) const;
  /// Reads and writes as much as is possible now.
  void transfer();
  void send(std::string_view bytes);
  void close_output();

  /// What has arrived. The caller erases what it has used.
  std::string& received() { return received_; }
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  [[nodiscard]] bool has_sent_all() const { return unsent_.empty(); }

 private:
  void flush();

  int input_;
  int output_;
  std::string received_;
  std::string unsent_;
  bool has_ended_ = false;
};

}  // namespace trainlint::lsp
