#include <stdexcept>

#include "cruller/binary.hpp"
#include "src/gpu/transfer.hpp"

// The build compiles transfer.cl into this file, in the assembler's include path.
asm(".pushsection .rodata\n"
    "cruller_transfer_start: .incbin \"transfer.bin\"\n"
    "cruller_transfer_end:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char cruller_transfer_start[], cruller_transfer_end[];

namespace cruller::gpu {

std::shared_ptr<const Program> load_transfer_kernels(drm::Allocator& allocator) {
  // Every supported part runs the code of the first.
  auto binary =
      unpack_binary({cruller_transfer_start, cruller_transfer_end}, gen::short_names().front().pci_id);
  if (!binary || !binary->executable)
    throw std::runtime_error("the driver's own kernels are of another build");
  return std::make_shared<Program>(allocator, std::move(*binary->executable));
}

}  // namespace cruller::gpu
