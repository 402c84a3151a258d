// A compiled kernel, and all that the driver must know to launch it.
//
// A hardware thread starts with its header in r0, then its own block of the payload (`thread_inputs`), then
// the block that all threads share (`inputs`). Threads take runs of consecutive linear local ids.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace cruller {

enum class ArgumentKind : uint8_t {
  Value,
  GlobalPointer,
  ConstantPointer,
  LocalPointer,
  Image,
  Sampler,
  Pipe,
};

enum class ImageShape : uint8_t {
  None,
  Image1D,
  Image1DArray,
  Image1DBuffer,
  Image2D,
  Image2DArray,
  Image3D
};

enum class Access : uint8_t { None, ReadOnly, WriteOnly, ReadWrite };

struct Argument {
  ArgumentKind kind = ArgumentKind::Value;
  uint32_t size = 0;       // What clSetKernelArg must be given for a value.
  uint32_t alignment = 0;  // Of a value, or of what a local pointer points to.
  ImageShape shape = ImageShape::None;
  Access access = Access::None;
  std::string name;
  std::string type_name;
  std::string type_qualifiers;  // Any of "const", "restrict", "volatile" and "pipe", with spaces between.

  void serialize(auto& archive) {
    archive(kind, size, alignment, shape, access, name, type_name, type_qualifiers);
  }
};

// What the driver can put in the shared block. Each is 32 bits wide unless it says otherwise.
enum class InputKind : uint8_t {
  // `index` is an argument's position.
  ArgumentBytes,  // `size` bytes of a value, from `source_offset` on.
  ArgumentCopy,   // 64 bits: the GPU address of a read-only copy of a value, aligned as the value is.
  BufferAddress,  // 64 bits: where a global or constant pointer or a pipe points; 0 for a null pointer.
  BufferOffset,   // The same place, as an offset into the argument's SurfaceKind::Buffer.
  LocalOffset,    // Where a local pointer points in SLM: aligned, and past the kernel's own `local_bytes`.
  SamplerBits,    // A sampler as OpenCL C spells it: CLK_NORMALIZED_COORDS_* | CLK_ADDRESS_* | CLK_FILTER_*.
  ImageWidth,
  ImageHeight,
  ImageDepth,
  ImageArraySize,
  ImageChannelOrder,
  ImageChannelType,
  // `index` is a dimension. One that the launch does not have is of size 1, at offset 0.
  GlobalOffset,  // 64 bits.
  GlobalSize,    // 64 bits.
  LocalSize,     // Of this group, which is smaller than the enqueued one at the edge of a non-uniform range.
  EnqueuedLocalSize,
  GroupCount,
  GroupIdOffset,  // Added to the header's group id, when a range takes several walkers.
  // No index.
  WorkDimensions,
  SubGroupCount,  // Threads in this group.
  DataAddress,    // 64 bits: of Executable::data.
  PrintfAddress,  // 64 bits: of the printf buffer.
  // 64 bits: of a buffer with `index` bytes for each thread id. It holds private memory where scratch is
  // small.
  StackAddress,
};

struct Input {
  InputKind kind = InputKind::ArgumentBytes;
  uint32_t index = 0;
  uint32_t source_offset = 0;
  uint32_t size = 0;
  uint32_t offset = 0;  // Bytes into the shared block.

  void serialize(auto& archive) { archive(kind, index, source_offset, size, offset); }
};

enum class ThreadInputKind : uint8_t {
  LocalIdX,  // 16 bits for each lane.
  LocalIdY,
  LocalIdZ,
  SubGroupId,  // 32 bits, once.
};

struct ThreadInput {
  ThreadInputKind kind = ThreadInputKind::LocalIdX;
  uint32_t offset = 0;  // Bytes into the thread's own block.

  void serialize(auto& archive) { archive(kind, offset); }
};

enum class SurfaceKind : uint8_t {
  Buffer,        // A raw surface over the whole allocation that the argument points into.
  Data,          // A raw surface over Executable::data.
  SampledImage,  // The argument's image, for the sampler.
  StorageImage,  // The argument's image, for typed data-port messages.
  AddressSpace,  // A raw surface from address 0 on, for a GPU without stateless messages.
};

struct Surface {
  SurfaceKind kind = SurfaceKind::Buffer;
  uint32_t argument = 0;

  bool operator==(const Surface&) const = default;
  void serialize(auto& archive) { archive(kind, argument); }
};

struct Sampler {
  bool is_argument = false;
  uint32_t value = 0;  // The argument's position, or a constant sampler's bits as in InputKind::SamplerBits.

  bool operator==(const Sampler&) const = default;
  void serialize(auto& archive) { archive(is_argument, value); }
};

// What the source says about a kernel.
struct KernelSignature {
  std::string name;
  std::string attributes;  // CL_KERNEL_ATTRIBUTES.
  std::vector<Argument> arguments;
  std::array<uint32_t, 3> required_group_size{};  // Zeros if there is none.
  uint32_t required_sub_group_size = 0;
  bool uniform_groups = true;  // The local size must divide the global size.

  void serialize(auto& archive) {
    archive(name, attributes, arguments, required_group_size, required_sub_group_size, uniform_groups);
  }
};

struct KernelStatistics {
  uint32_t instructions = 0;
  uint32_t sends = 0;
  uint32_t spills = 0;
  uint32_t fills = 0;
  uint32_t registers = 0;

  void serialize(auto& archive) { archive(instructions, sends, spills, fills, registers); }
};

struct Kernel {
  KernelSignature signature;

  std::vector<uint8_t> code;  // Position-independent, and not padded for the instruction prefetch.
  uint32_t simd_width = 0;

  std::vector<ThreadInput> thread_inputs;
  uint32_t thread_block_bytes = 0;  // Whole registers, and at least one.
  std::vector<Input> inputs;
  uint32_t shared_block_bytes = 0;  // Whole registers.

  std::vector<Surface> surfaces;  // The binding table.
  std::vector<Sampler> samplers;  // The sampler table.

  uint32_t local_bytes = 0;    // SLM for the kernel's own variables and collectives, from offset 0.
  uint32_t private_bytes = 0;  // For each work-item.
  // For each thread: spills and private memory. The kernel reaches it with scratch block messages, and with
  // 32-bit stateless ones at the header's scratch offset, so general state must cover all of scratch space.
  uint32_t scratch_bytes = 0;
  bool uses_barrier = false;

  KernelStatistics statistics;

  void serialize(auto& archive) {
    archive(signature, code, simd_width, thread_inputs, thread_block_bytes, inputs, shared_block_bytes,
            surfaces, samplers, local_bytes, private_bytes, scratch_bytes, uses_barrier, statistics);
  }
};

}  // namespace cruller
