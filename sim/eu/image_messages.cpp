// Unpacks sampler, typed and media block messages for the environment, which knows formats and tiling.
#include <algorithm>
#include <bit>

#include "sim/eu/numbers.hpp"
#include "sim/eu/send.hpp"
#include "sim/eu/worker.hpp"

namespace cruller::sim::eu {
namespace {

using gen::kRegisterBytes;
using gen::SamplerOperation;
using enum gen::MessageKind;

constexpr Rule kMediaBlockSize{"media-block-size",
                               "Intel Graphics Compiler, visa/VisaToG4/TranslateSendMedia.cpp"};

using Parameters = std::array<Lanes TexelAddresses::*, 4>;
constexpr Parameters kCoordinatesFirst{&TexelAddresses::u, &TexelAddresses::v, &TexelAddresses::r,
                                       &TexelAddresses::lod};
constexpr Parameters kLodFirst{&TexelAddresses::lod, &TexelAddresses::u, &TexelAddresses::v,
                               &TexelAddresses::r};
constexpr Parameters kLodSecond{&TexelAddresses::u, &TexelAddresses::lod, &TexelAddresses::v,
                                &TexelAddresses::r};
constexpr Parameters kLodThird{&TexelAddresses::u, &TexelAddresses::v, &TexelAddresses::lod,
                               &TexelAddresses::r};

void read_parameters(const Transaction& transaction, const Parameters& order, unsigned count,
                     TexelAddresses& where) {
  const gen::Message& message = transaction.message;
  where.surface = message.surface;
  where.mask = transaction.lanes & low_lanes(message.simd);
  for (unsigned i = 0; i < std::min<unsigned>(message.count, count); ++i) {
    std::memcpy((where.*order[i]).data(), transaction.addresses + i * message.simd * 4, message.simd * 4);
  }
}

// The channels asked for follow each other, as far as the response reaches.
void respond(const Transaction& transaction, uint32_t lanes, unsigned channels, const Texels& texels) {
  const gen::Message& message = transaction.message;
  const unsigned channel_bytes = message.half_result ? kRegisterBytes : message.simd * 4;
  unsigned at = 0;
  for_each_lane(channels, [&](unsigned channel) {
    if (at + channel_bytes > transaction.response_bytes) return;
    for_each_lane(lanes, [&](unsigned lane) {
      const uint32_t bits = texels[channel][lane];
      if (message.half_result)
        return store(transaction.response + at + 2 * lane,
                     uint16_t(float_bits(gen::Type::HF, std::bit_cast<float>(bits))));
      store(transaction.response + at + 4 * lane, bits);
    });
    at += channel_bytes;
  });
}

// The header is as in BXT PRM vol. 6, 3D Sampler.
void sample(const Transaction& transaction, const Environment& environment) {
  const SamplerOperation operation = transaction.message.sampler_operation;
  SampleRequest request;
  if (operation == SamplerOperation::Load) {
    read_parameters(transaction, transaction.step.generation < gen::Generation::Gen9 ? kLodSecond : kLodThird,
                    4, request);
  } else if (operation == SamplerOperation::SampleLod || operation == SamplerOperation::Size) {
    read_parameters(transaction, kLodFirst, 4, request);
  } else {
    read_parameters(transaction, kCoordinatesFirst, 3, request);
  }
  if (operation == SamplerOperation::Load || operation == SamplerOperation::LoadLodZero)
    request.kind = SampleRequest::Kind::Load;
  if (operation == SamplerOperation::Size) request.kind = SampleRequest::Kind::Size;
  request.sampler = transaction.message.sampler;
  if (transaction.header != nullptr) request.sampler_table = transaction.header_dword(3) & ~0xFU;
  const uint32_t controls = transaction.header_dword(2);
  for (unsigned i = 0; i < 3; ++i) request.offset[i] = int((controls >> (8 - 4 * i) & 0xF) ^ 8) - 8;

  Texels texels{};
  environment.sample(request, texels);
  respond(transaction, request.mask, ~controls >> 12 & 0xF, texels);
}

void access_typed(const Transaction& transaction, const Environment& environment) {
  const gen::Message& message = transaction.message;
  TexelAddresses where;
  read_parameters(transaction, kCoordinatesFirst, 4, where);
  if (message.header) where.mask &= transaction.header_dword(7) >> (message.high_half ? 8 : 0);
  Texels texels{};
  if (message.kind == TypedRead) {
    environment.typed_read(where, texels);
    respond(transaction, where.mask, message.channels, texels);
  } else if (message.kind == TypedWrite) {
    const uint8_t* data = transaction.data;
    for_each_lane(message.channels, [&](unsigned channel) {
      std::memcpy(texels[channel].data(), data, kRegisterBytes);
      data += kRegisterBytes;
    });
    environment.typed_write(where, message.channels, texels);
  } else {
    for_each_lane(where.mask, [&](unsigned lane) {
      apply_atomic(transaction, lane, reinterpret_cast<uint8_t*>(environment.atomic_texel(where, lane)));
    });
  }
}

void access_media_block(const Transaction& transaction, const Environment& environment) {
  const uint32_t size = transaction.header_dword(2);
  MediaBlock block{.surface = transaction.message.surface,
                   .x = int32_t(transaction.header_dword(0)),
                   .y = int32_t(transaction.header_dword(1)),
                   .width = (size & 0x3F) + 1,
                   .height = (size >> 16 & 0x3F) + 1};
  block.pitch = std::max(std::bit_ceil(block.width), 4U);
  const unsigned length = block.pitch * block.height;
  if (length > std::min(transaction.message.count * kRegisterBytes, 256U)) {
    throw Fault(kMediaBlockSize, "the block is larger than 256 bytes, or than the registers that carry it");
  }
  if (transaction.message.kind == MediaRead)
    return environment.media_read(block, {transaction.response, length});
  environment.media_write(block, {transaction.data, length});
}

}  // namespace

void access_image(const Transaction& transaction) {
  const Environment& environment = transaction.thread.worker->environment();
  const gen::MessageKind kind = transaction.message.kind;
  if (kind == Sampler) return sample(transaction, environment);
  if (is_media_block(kind)) return access_media_block(transaction, environment);
  access_typed(transaction, environment);
}

}  // namespace cruller::sim::eu
