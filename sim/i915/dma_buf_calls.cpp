#include "sim/i915/dma_buf_calls.hpp"

#include <linux/dma-buf.h>
#include <linux/dma-heap.h>

#include <algorithm>

#include "sim/i915/process.hpp"

namespace cruller::sim::i915 {
namespace {

// Null unless the descriptor is a dma-buf's.
Node* node_of(int descriptor) {
  Node* node = existing_node();
  return node != nullptr && node->dma_bufs.is_token(descriptor) ? node : nullptr;
}

DmaBufs::Entry entry_of(const Node& node, int descriptor) {
  const DmaBufs::Entry* entry = node.dma_bufs.find(descriptor);
  if (entry == nullptr) throw Error(EINVAL);  // Of another process, which has a GPU of its own.
  return *entry;
}

void allocate(Node& node, dma_heap_allocation_data& argument) {
  require(argument.fd == 0 && argument.len != 0 && argument.heap_flags == 0 &&
          (argument.fd_flags & ~DMA_HEAP_VALID_FD_FLAGS) == 0);
  require(argument.len <= kMaxObjectBytes, ENOMEM);
  const uint64_t bytes = whole_pages(argument.len);
  const auto object = std::make_shared<Object>(bytes, node.engine.device().has_llc);
  object->is_foreign = true;
  argument.fd = node.dma_bufs.open(object, static_cast<int>(argument.fd_flags));
}

void synchronize(Node& node, const std::shared_ptr<Object>& object, uint64_t flags) {
  require((flags & ~uint64_t{DMA_BUF_SYNC_VALID_FLAGS_MASK}) == 0 && (flags & DMA_BUF_SYNC_RW) != 0);
  const bool starts = (flags & DMA_BUF_SYNC_END) == 0;
  const bool writes = (flags & DMA_BUF_SYNC_WRITE) != 0;
  if (starts) node.wait(writes ? object->last_use : object->last_write);
  // The heap takes every device of a PC to be coherent, and flushes nothing.
  if (object->is_foreign) return;
  if (starts) {
    object->enter_cpu_domain(writes);
  } else {
    object->flush_for_gpu();
  }
}

int16_t ready_events(Node& node, const pollfd& asked) {
  const std::lock_guard lock(node.mutex);
  const DmaBufs::Entry* entry = node.dma_bufs.find(asked.fd);
  if (entry == nullptr) return POLLERR;
  const Object& object = *entry->object;
  return static_cast<int16_t>(asked.events & ((node.engine.is_complete(object.last_write) ? POLLIN : 0) |
                                              (node.engine.is_complete(object.last_use) ? POLLOUT : 0)));
}

}  // namespace

std::optional<int> dma_buf_ioctl(int descriptor, unsigned long request, void* argument) {
  Node* node = request == DMA_BUF_IOCTL_SYNC                            ? node_of(descriptor)
               : request == DMA_HEAP_IOCTL_ALLOC && is_heap(descriptor) ? existing_node()
                                                                        : nullptr;
  if (node == nullptr) return std::nullopt;
  if (argument == nullptr) return EFAULT;
  const std::lock_guard lock(node->mutex);
  return errno_of([&] {
    if (request == DMA_BUF_IOCTL_SYNC) {
      synchronize(*node, entry_of(*node, descriptor).object, static_cast<dma_buf_sync*>(argument)->flags);
    } else {
      allocate(*node, *static_cast<dma_heap_allocation_data*>(argument));
    }
  });
}

void* map_dma_buf(int descriptor, void* place, uint64_t bytes, uint64_t offset, int protection) {
  Node* node = node_of(descriptor);
  if (node == nullptr) return nullptr;
  const std::lock_guard lock(node->mutex);
  const DmaBufs::Entry entry = entry_of(*node, descriptor);
  require(entry.writable || (protection & PROT_WRITE) == 0, EACCES);
  return entry.object->map(Path::Cached, offset, bytes, place);
}

int poll_with_dma_bufs(std::span<pollfd> descriptors, int timeout_ms, decltype(&poll) plain_poll) {
  if (std::ranges::none_of(descriptors, [](const pollfd& asked) { return node_of(asked.fd) != nullptr; }))
    return plain_poll(descriptors.data(), descriptors.size(), timeout_ms);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(timeout_ms);
  for (;; plain_poll(nullptr, 0, 1)) {
    if (plain_poll(descriptors.data(), descriptors.size(), 0) < 0) return -1;
    int ready = 0;
    for (pollfd& asked : descriptors) {
      if (Node* node = node_of(asked.fd)) asked.revents = ready_events(*node, asked);
      ready += asked.revents != 0;
    }
    if (ready != 0 || (timeout_ms >= 0 && std::chrono::steady_clock::now() >= deadline)) return ready;
  }
}

}  // namespace cruller::sim::i915
