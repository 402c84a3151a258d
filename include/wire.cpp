#include "cruller/wire.hpp"

#include <sys/socket.h>

#include <cerrno>

#include "cruller/binary.hpp"

namespace cruller {
namespace {

// Repeats `transfer(position, count)` until `size` bytes have passed.
bool transfer_all(size_t size, auto transfer) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = transfer(done, size - done);
    if (count > 0) {
      done += count;
    } else if (count == 0 || errno != EINTR) {
      return false;
    }
  }
  return true;
}

bool send_all(int socket, const void* data, size_t size) {
  return transfer_all(size, [&](size_t position, size_t count) {
    return send(socket, static_cast<const char*>(data) + position, count, MSG_NOSIGNAL);
  });
}

bool receive_all(int socket, void* data, size_t size) {
  return transfer_all(size, [&](size_t position, size_t count) {
    return recv(socket, static_cast<char*>(data) + position, count, 0);
  });
}

bool send_frame(int socket, const std::string& bytes) {
  const uint32_t size = bytes.size();
  return size == bytes.size() && send_all(socket, &size, sizeof size) && send_all(socket, bytes.data(), size);
}

// An empty frame, which never decodes, stands for a failure.
std::string receive_frame(int socket) {
  uint32_t size = 0;
  if (!receive_all(socket, &size, sizeof size)) return {};
  std::string bytes(size, '\0');
  if (!receive_all(socket, bytes.data(), size)) return {};
  return bytes;
}

}  // namespace

bool send_request(int socket, const CompileRequest& request) { return send_frame(socket, encode(request)); }
bool send_reply(int socket, const CompileReply& reply) { return send_frame(socket, encode(reply)); }

std::optional<CompileRequest> receive_request(int socket) { return decode_request(receive_frame(socket)); }
std::optional<CompileReply> receive_reply(int socket) { return decode_reply(receive_frame(socket)); }

}  // namespace cruller
