#include "src/api/command.hpp"

#include <bit>

namespace cruller::api {
namespace {

// The CPU moves about this much in the time that the GPU takes to start a kernel and report its end.
constexpr uint64_t kBriefTransferBytes = 256 << 10;

}  // namespace

Command::Command(core::Queue& queue, cl_command_type type, const Events& events)
    : queue_(queue), type_(type), result_(events.result) {
  require((events.count == 0) == (events.wait_list == nullptr), CL_INVALID_EVENT_WAIT_LIST,
          "the wait list and its length disagree");
  for (cl_event handle : std::span(events.wait_list, events.count)) {
    core::Event& event = core::Event::from(handle, CL_INVALID_EVENT_WAIT_LIST);
    require(event.context == queue.context, CL_INVALID_CONTEXT, "an event belongs to another context");
    wait_list_.push_back(&event);
  }
}

core::Memory& Command::memory(cl_mem handle, HostAccess access) const {
  core::Memory& object = core::Memory::from(handle);
  require(object.context == queue_.context, CL_INVALID_CONTEXT, "a memory object belongs to another context");
  object.require_acquired();
  cl_mem_flags forbidding = 0;
  if (access == HostAccess::Read || access == HostAccess::Both)
    forbidding |= CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY;
  if (access == HostAccess::Write || access == HostAccess::Both)
    forbidding |= CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY;
  require((object.flags & forbidding) == 0, CL_INVALID_OPERATION,
          "the memory object's flags forbid this access by the host");
  return object;
}

core::Memory& Command::buffer(cl_mem handle, HostAccess access) const {
  require(core::Memory::from(handle).is_buffer(), CL_INVALID_MEM_OBJECT, "the memory object is not a buffer");
  return memory(handle, access);
}

core::Memory& Command::image(cl_mem handle, HostAccess access) const {
  require(core::Memory::from(handle).is_image(), CL_INVALID_MEM_OBJECT, "the memory object is not an image");
  require(!core::Memory::from(handle).is_planar(), CL_INVALID_OPERATION,
          "an NV12 image is used through images of its planes");
  return memory(handle, access);
}

void Command::run(core::Work work, bool blocking) {
  run_ordered(core::Order::Free, std::move(work), blocking ? Wait::Yes : Wait::No);
}

std::shared_ptr<core::Event> Command::run_ordered(core::Order order, core::Work work, Wait wait) {
  std::shared_ptr<core::Event> event = core::Event::create(context(), &queue_, type_);
  core::Scheduler& scheduler = *context().scheduler;
  work.is_brief |= wait != Wait::No;
  const bool prints = work.launch && work.launch->printf_buffer;
  scheduler.enqueue(event, wait_list_, std::move(work), order);
  if (prints) queue_.pace_printing(event);
  if (wait != Wait::No) {
    wait == Wait::Yes ? scheduler.wait(*event) : scheduler.wait_unless_gated(*event);
    queue_.report_failure();
    require(event->status >= CL_COMPLETE, event->status, "the command, or one that it waited for, failed");
  }
  if (result_) *result_ = event->retain();
  return event;
}

void Command::transfer(const gpu::Transfer& transfer, bool blocking) {
  const uint64_t bytes = gpu::volume(transfer.size);
  if (bytes == 0) return run({}, blocking);
  const bool is_brief = bytes <= kBriefTransferBytes;
  // Behind other launches even a small one is better on the GPU, which then need not wait for the host.
  if (transfer.gpu_can_reach() && !(is_brief && context().scheduler->is_clear(queue_, wait_list_))) {
    const gpu::Launch launch = gpu::make_launch(transfer, context().transfer_kernels());
    return run({.launch = &launch}, blocking);
  }
  run({.action = [transfer] { transfer.run_on_host(); }, .is_brief = is_brief}, blocking);
}

core::Mapping Command::map(core::Memory& memory, const gpu::Size3& origin, const gpu::Size3& box,
                           cl_map_flags flags, bool blocking) {
  core::Mapping mapping = memory.plan_mapping(origin, box, flags != CL_MAP_READ);
  memory.add_mapping(mapping);  // Nothing may fail once the caller has its event.
  try {
    if (mapping.outside && flags != CL_MAP_WRITE_INVALIDATE_REGION) {
      transfer(gpu::Transfer::copy(*mapping.outside, memory.place(origin), box), blocking);
    } else {
      run({}, blocking);
    }
  } catch (...) {
    memory.take_mapping(mapping.pointer);
    throw;
  }
  return mapping;
}

void check_events(cl_uint count, const cl_event* events) {
  require(count != 0 && events, CL_INVALID_VALUE, "the list of events is empty");
  for (cl_event event : std::span(events, count)) core::Event::from(event);
}

HostAccess check_map_flags(cl_map_flags flags) {
  switch (flags) {
    case CL_MAP_READ: return HostAccess::Read;
    case CL_MAP_WRITE:
    case CL_MAP_WRITE_INVALIDATE_REGION: return HostAccess::Write;
    case 0:
    case CL_MAP_READ | CL_MAP_WRITE: return HostAccess::Both;
    default: fail(CL_INVALID_VALUE, "the map flags are unknown or exclude each other");
  }
}

void check_migration_flags(cl_mem_migration_flags flags) {
  require((flags & ~(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)) == 0,
          CL_INVALID_VALUE, "the migration flags are unknown");
}

void check_pattern(const void* pattern, size_t pattern_size, uint64_t start, size_t size) {
  require(pattern, CL_INVALID_VALUE, "the pattern is null");
  require(std::has_single_bit(pattern_size) && pattern_size <= gpu::kMaxPatternBytes, CL_INVALID_VALUE,
          "the pattern's size must be a power of two, up to 128");
  require((start | size) % pattern_size == 0, CL_INVALID_VALUE,
          "the region is not aligned to the pattern's size");
}

void check_range(uint64_t offset, uint64_t size, uint64_t limit) {
  require(offset <= limit && size <= limit - offset, CL_INVALID_VALUE, "the region is out of bounds");
}

gpu::Layout check_pitches(size_t row_pitch, size_t slice_pitch, const gpu::Size3& size) {
  if (row_pitch == 0) row_pitch = size[0];
  const uint64_t slice = checked_multiply(row_pitch, size[1]);
  if (slice_pitch == 0) slice_pitch = slice;
  require(row_pitch >= size[0] && slice_pitch >= slice, CL_INVALID_VALUE,
          "a pitch is smaller than the region");
  checked_multiply(slice_pitch, size[2]);
  return {row_pitch, slice_pitch};
}

}  // namespace cruller::api
