#include "cruller/binary.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "cruller/version.hpp"

namespace cruller {
namespace {

constexpr std::string_view kBinaryHeader{"CRULLER\0\1\0\0\0", 12};  // The magic, and format version 1.

std::string checksum(std::string_view body) {
  const uint64_t sum = XXH3_64bits(body.data(), body.size());
  return {reinterpret_cast<const char*>(&sum), sizeof sum};
}

// Lays out the header, a checksum, and what `write` gives its archive.
std::string seal(std::string_view header, auto write) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive archive(stream);
  write(archive);
  const std::string body = std::move(stream).str();
  return std::string(header) + checksum(body) + body;
}

template <typename Value>
std::optional<Value> unseal(std::string_view header, std::string_view bytes, auto read) {
  const size_t body_start = header.size() + sizeof(uint64_t);
  if (bytes.size() < body_start || !bytes.starts_with(header)) return std::nullopt;
  const std::string_view body = bytes.substr(body_start);
  if (!bytes.substr(header.size()).starts_with(checksum(body))) return std::nullopt;
  try {
    std::istringstream stream{std::string(body)};
    cereal::BinaryInputArchive archive(stream);
    Value value;
    read(archive, value);
    return value;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::string encode_message(const auto& message) {
  return seal(build_id(), [&](auto& archive) { archive(message); });
}

template <typename Message>
std::optional<Message> decode_message(std::string_view bytes) {
  return unseal<Message>(build_id(), bytes, [](auto& archive, Message& message) { archive(message); });
}

}  // namespace

std::string pack_binary(const ProgramBinary& binary, uint16_t pci_id) {
  return seal(kBinaryHeader, [&](auto& archive) {
    archive(binary.kind, binary.units, binary.link_options);
    archive(std::string(binary.executable ? build_id() : ""), pci_id);
    if (binary.executable) archive(*binary.executable);
  });
}

std::optional<ProgramBinary> unpack_binary(std::string_view bytes, uint16_t pci_id) {
  return unseal<ProgramBinary>(kBinaryHeader, bytes, [&](auto& archive, ProgramBinary& binary) {
    std::string built_by;
    uint16_t built_for = 0;
    archive(binary.kind, binary.units, binary.link_options, built_by, built_for);
    if (binary.kind > BinaryKind::Executable) throw cereal::Exception("unknown kind");
    if (built_by == build_id() && built_for == pci_id) archive(binary.executable.emplace());
  });
}

std::string encode(const CompileRequest& request) { return encode_message(request); }
std::string encode(const CompileReply& reply) { return encode_message(reply); }

std::optional<CompileRequest> decode_request(std::string_view bytes) {
  return decode_message<CompileRequest>(bytes);
}

std::optional<CompileReply> decode_reply(std::string_view bytes) {
  return decode_message<CompileReply>(bytes);
}

}  // namespace cruller
