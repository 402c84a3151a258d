// memcpy, memmove and memset. One of a known length moves in pieces that fill a message.
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerMemIntrinsics.h>

#include "backend/frontend/lower.hpp"

namespace cruller::frontend {
namespace {

constexpr uint64_t kChunkBytes = 16;  // What one message moves for each lane.
constexpr uint64_t kMaxUnrolledBytes = 256;

// Moves one chunk of a memcpy or a memset.
void move_chunk(llvm::IRBuilder<>& builder, llvm::MemIntrinsic& move, llvm::Value* offset, uint64_t bytes) {
  llvm::Type* type = builder.getIntNTy(8 * std::min<uint64_t>(bytes, 4));
  if (bytes > 4) type = llvm::FixedVectorType::get(type, bytes / 4);
  // A chunk starts at a multiple of its size, rounded up to a power of two.
  const auto aligned = [&](llvm::MaybeAlign start) {
    return llvm::commonAlignment(start.valueOrOne(), llvm::PowerOf2Ceil(bytes));
  };
  llvm::Value* data = nullptr;
  if (auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&move)) {
    data = builder.CreateAlignedLoad(type, builder.CreatePtrAdd(copy->getRawSource(), offset),
                                     aligned(copy->getSourceAlign()), move.isVolatile());
  } else {
    data = builder.CreateBitCast(
        builder.CreateVectorSplat(bytes, llvm::cast<llvm::MemSetInst>(move).getValue()), type);
  }
  builder.CreateAlignedStore(data, builder.CreatePtrAdd(move.getRawDest(), offset),
                             aligned(move.getDestAlign()), move.isVolatile());
}

void expand_in_chunks(llvm::MemIntrinsic& move, uint64_t length) {
  llvm::IRBuilder<> builder(&move);
  uint64_t done = 0;
  if (length > kMaxUnrolledBytes) {
#if LLVM_VERSION_MAJOR >= 20
    const auto place = move.getIterator();
#else
    llvm::Instruction* place = &move;
#endif
    const auto [body, index] =
        llvm::SplitBlockAndInsertSimpleForLoop(builder.getInt32(length / kChunkBytes), place);
    builder.SetInsertPoint(body);
    move_chunk(builder, move, builder.CreateMul(index, builder.getInt32(kChunkBytes)), kChunkBytes);
    builder.SetInsertPoint(&move);
    done = llvm::alignDown(length, kChunkBytes);
  }
  while (done < length) {
    const uint64_t left = length - done;
    const uint64_t bytes =
        left >= 4 ? std::min(llvm::alignDown(left, 4), kChunkBytes) : llvm::bit_floor(left);
    move_chunk(builder, move, builder.getInt32(done), bytes);
    done += bytes;
  }
}

void expand(llvm::MemIntrinsic& move) {
  const llvm::TargetTransformInfo costs(move.getDataLayout());
  const auto* length = llvm::dyn_cast<llvm::ConstantInt>(move.getLength());
  if (auto* overlapping = llvm::dyn_cast<llvm::MemMoveInst>(&move)) {
    if (!llvm::expandMemMoveAsLoop(overlapping, costs))
      fail(move, "memmove between address spaces is not supported");
  } else if (length != nullptr && length->getZExtValue() <= INT32_MAX) {
    expand_in_chunks(move, length->getZExtValue());
  } else if (auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(&move)) {
    llvm::expandMemCpyAsLoop(copy, costs);
  } else {
    llvm::expandMemSetAsLoop(llvm::cast<llvm::MemSetInst>(&move));
  }
  move.eraseFromParent();
}

}  // namespace

bool lower_block_moves(llvm::Function& kernel) {
  const std::vector<llvm::MemIntrinsic*> moves = collect<llvm::MemIntrinsic>(kernel);
  for (llvm::MemIntrinsic* move : moves) expand(*move);
  return !moves.empty();
}

}  // namespace cruller::frontend
