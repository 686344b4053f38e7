#include "analyzer/plugin/handover.h"

#include <llvm/Support/Errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstddef>

#include "analyzer/support/archive.h"
#include "analyzer/support/error.h"

namespace trainlint::plugin {
namespace {

using llvm::sys::RetryAfterSignal;

/// The names are abstract: they follow a zero byte.
constexpr socklen_t kNameOffset = offsetof(sockaddr_un, sun_path) + 1;

}  // namespace

Listener::Listener() : descriptor_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  // Bound to no name, the socket gets a free one.
  if (bind(descriptor_, generic, sizeof address.sun_family) != 0 ||
      listen(descriptor_, SOMAXCONN) != 0 || getsockname(descriptor_, generic, &size) != 0) {
    throw Error("cannot open a local socket: {}", llvm::sys::StrError());
  }
  name_.assign(address.sun_path + 1, size - kNameOffset);
}

Listener::~Listener() { close(descriptor_); }

std::optional<int> Listener::accept() const {
  const int connection = accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC);
  if (connection < 0) return std::nullopt;
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid()) {
    return connection;
  }
  close(connection);
  return std::nullopt;
}

Connection::Connection(const std::string& socket_name)
    : descriptor_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval patience{.tv_sec = 5};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    setsockopt(descriptor_, SOL_SOCKET, option, &patience, sizeof patience);
  }
  sockaddr_un address{.sun_family = AF_UNIX};
  const size_t length = socket_name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  // If this fails, so does every later call.
  std::ignore = connect(descriptor_, reinterpret_cast<sockaddr*>(&address), kNameOffset + length);
}

Connection::~Connection() { close(descriptor_); }

Answer Connection::ask(const Offer& offer) const {
  send(archive::pack(offer));
  std::string received;
  std::array<char, 1U << 14U> chunk{};
  while (true) {
    const ssize_t size = RetryAfterSignal(-1, ::read, descriptor_, chunk.data(), chunk.size());
    if (size <= 0) return {};
    received.append(chunk.data(), size);
    if (std::optional<Answer> answer = archive::unpack<Answer>(received)) return *answer;
  }
}

void Connection::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t size =
        RetryAfterSignal(-1, ::send, descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (size < 0) return;
    bytes.remove_prefix(size);
  }
}

}  // namespace trainlint::plugin
