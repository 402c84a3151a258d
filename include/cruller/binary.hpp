// Program binaries: what clGetProgramInfo and cruller-cc hand out, and clCreateProgramWithBinary takes back.
//
//   "CRULLER\0"   format version: 32 bits   checksum of the rest: 64 bits (XXH3)
//   kind   units   link options                  the envelope, which every later release can open
//   build id   PCI id   executable               of use only to the same build, on the same device
#pragma once

#include <optional>
#include <string_view>

#include "cruller/compile.hpp"

namespace cruller {

enum class BinaryKind : uint8_t { Object, Library, Executable };

struct ProgramBinary {
  BinaryKind kind = BinaryKind::Executable;
  std::vector<Unit> units;  // Sealed.
  std::string link_options;
  // Absent from objects and libraries, and where the units must be compiled again.
  std::optional<Executable> executable;
};

std::string pack_binary(const ProgramBinary& binary, uint16_t pci_id);

// Empty if the bytes are truncated, corrupt or foreign, or from a later format.
std::optional<ProgramBinary> unpack_binary(std::string_view bytes, uint16_t pci_id);

// The bytes of a request or a reply with a checksum in front, for sockets and for the cache.
std::string encode(const CompileRequest& request);
std::string encode(const CompileReply& reply);

// Empty if the bytes are damaged, or were encoded by another build.
std::optional<CompileRequest> decode_request(std::string_view bytes);
std::optional<CompileReply> decode_reply(std::string_view bytes);

}  // namespace cruller
