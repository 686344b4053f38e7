#include "analyzer/lsp/stream.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace trainlint::lsp {
namespace {

bool should_try_later() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

Stream::Stream(int input, int output) : input_(input), output_(output) {
  for (const int descriptor : {input, output}) {
    fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK);
  }
}

Stream::~Stream() {
  close_output();
  close(input_);
}

void Stream::add_events(std::vector<pollfd>& events) const {
  if (!has_ended_) events.push_back({.fd = input_, .events = POLLIN});
  if (!unsent_.empty()) events.push_back({.fd = output_, .events = POLLOUT});
}

void Stream::transfer() {
  flush();
  std::array<char, 1U << 16U> chunk;
  while (!has_ended_) {
    const ssize_t size = read(input_, chunk.data(), chunk.size());
    if (size < 0 && should_try_later()) return;
    has_ended_ = size <= 0;
    if (!has_ended_) received_.append(chunk.data(), size);
  }
}

void Stream::send(std::string_view bytes) {
  unsent_ += bytes;
  flush();
}

void Stream::close_output() {
  if (output_ >= 0 && output_ != input_) close(output_);
  output_ = -1;
}

void Stream::flush() {
  while (!unsent_.empty()) {
    const ssize_t size = write(output_, unsent_.data(), unsent_.size());
    if (size < 0 && should_try_later()) return;
    // What is meant for a reader that has gone is dropped.
    unsent_.erase(0, size < 0 ? std::string::npos : size);
  }
}

}  // namespace trainlint::lsp
