// A batch: the commands of many launches, the state that they point to, and all that must outlive them.
#pragma once

#include <cstring>

#include "gen/layout.hpp"
#include "src/drm/engine.hpp"
#include "src/gpu/view.hpp"

namespace cruller::gpu {

class Batch {
 public:
  // The state buffer starts with the binding tables, whose offsets have only 16 bits.
  static constexpr uint32_t kTableBytes = 32 << 10;
  static constexpr uint32_t kStateBytes = 512 << 10;
  static constexpr uint32_t kCommandBytes = 64 << 10;

  Batch(drm::Allocator& allocator, gen::Generation generation);

  // Makes it empty, under a serial number that no batch has had.
  void open();
  // Lets go of the views that it kept. That may run the application's destructor callbacks.
  void release() { kept_.clear(); }

  [[nodiscard]] bool has_room(uint32_t command_bytes, uint32_t table_bytes, uint64_t state_bytes) const;

  void emit(const auto& command) { emit_dwords(gen::pack(generation_, command)); }
  void emit_dwords(std::span<const uint32_t> dwords);

  // These return offsets into the state buffer.
  uint32_t add_table(std::span<const uint32_t> entries);
  uint32_t reserve(uint32_t bytes, uint32_t alignment = gen::kCacheLineBytes);
  uint32_t add_state(std::span<const uint32_t> dwords);

  [[nodiscard]] std::byte* state(uint32_t offset) const { return state_->data + offset; }
  [[nodiscard]] uint64_t state_address(uint32_t offset) const { return state_->address + offset; }
  // What a post-sync operation wrote.
  [[nodiscard]] uint64_t result(uint32_t offset) const;

  // Lists the view's buffer, and keeps `owner` until release().
  template <class Owner>
  void use(const View& view, const std::shared_ptr<Owner>& owner) {
    if (view.last_batch != serial_) add_view(view, owner);
  }

  void submit(const drm::Engine& engine);
  [[nodiscard]] bool wait(const drm::Engine& engine, std::chrono::nanoseconds limit) const {
    return engine.wait(*commands_, limit);
  }

  [[nodiscard]] uint64_t serial() const { return serial_; }
  [[nodiscard]] std::string describe() const;

 private:
  void add_view(const View& view, std::shared_ptr<const void> owner);

  gen::Generation generation_;
  std::shared_ptr<drm::Buffer> commands_;
  std::shared_ptr<drm::Buffer> state_;
  uint64_t serial_ = 0;
  uint32_t command_end_ = 0;
  uint32_t table_end_ = 0;
  uint32_t state_end_ = 0;
  drm::BufferList buffers_;
  std::vector<std::shared_ptr<const void>> kept_;
};

}  // namespace cruller::gpu
