// How the driver and `cruller-cc --serve` talk: messages with a length in front, over a stream socket.
// Both ends come from one build, so the encoding is free to change.
#pragma once

#include <optional>

#include "cruller/compile.hpp"

namespace cruller {

// False if the other end has gone. Never raises SIGPIPE.
bool send_request(int socket, const CompileRequest& request);
bool send_reply(int socket, const CompileReply& reply);

// Waits for a whole message. Empty if the other end has gone, or speaks for another build.
std::optional<CompileRequest> receive_request(int socket);
std::optional<CompileReply> receive_reply(int socket);

}  // namespace cruller
