// What every clEnqueue* entry point does.
#pragma once

#include "src/api/call.hpp"
#include "src/core/memory.hpp"
#include "src/core/scheduler.hpp"

namespace cruller::api {

// The last three parameters of such a call.
struct Events {
  cl_uint count = 0;
  const cl_event* wait_list = nullptr;
  cl_event* result = nullptr;
};

enum class HostAccess : uint8_t { None = 0, Read = 1, Write = 2, Both = 3 };

enum class Wait : uint8_t { No, Yes, UnlessGated };

class Command {
 public:
  Command(core::Queue& queue, cl_command_type type, const Events& events);

  [[nodiscard]] core::Context& context() const { return *queue_.context; }

  // These check that the object is of the queue's context, and that its flags allow the host's access.
  [[nodiscard]] core::Memory& memory(cl_mem handle, HostAccess access = HostAccess::None) const;
  [[nodiscard]] core::Memory& buffer(cl_mem handle, HostAccess access = HostAccess::None) const;
  [[nodiscard]] core::Memory& image(cl_mem handle, HostAccess access = HostAccess::None) const;

  // Call one of these, last.
  void run(core::Work work = {}, bool blocking = false);
  std::shared_ptr<core::Event> run_ordered(core::Order order, core::Work work = {}, Wait wait = Wait::No);
  void transfer(const gpu::Transfer& transfer, bool blocking = false);
  core::Mapping map(core::Memory& memory, const gpu::Size3& origin, const gpu::Size3& box, cl_map_flags flags,
                    bool blocking);

 private:
  core::Queue& queue_;
  cl_command_type type_;
  core::WaitList wait_list_;
  cl_event* result_;
};

cl_int enqueue(cl_command_queue handle, cl_command_type type, const Events& events, auto body,
               const char* entry = __builtin_FUNCTION()) {
  return call<core::Queue>(
      handle,
      [&](core::Queue& queue) {
        Command command(queue, type, events);
        body(command);
      },
      entry);
}

void check_events(cl_uint count, const cl_event* events);
HostAccess check_map_flags(cl_map_flags flags);
void check_migration_flags(cl_mem_migration_flags flags);
void check_pattern(const void* pattern, size_t pattern_size, uint64_t start, size_t size);
// That [offset, offset + size) lies within `limit`.
void check_range(uint64_t offset, uint64_t size, uint64_t limit);

// Pitches of zero become those of a packed box of `size` bytes, rows and slices.
gpu::Layout check_pitches(size_t row_pitch, size_t slice_pitch, const gpu::Size3& size);

}  // namespace cruller::api
