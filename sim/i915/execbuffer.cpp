// GEM_EXECBUFFER2: checks a submission as Linux's i915_gem_execbuffer.c does, then binds and queues it.
#include <bit>
#include <cstring>

#include "sim/i915/file.hpp"
#include "sim/streamer/privileges.hpp"

namespace cruller::sim::i915 {
namespace {

constexpr uint64_t kSupportedFlags = I915_EXEC_RING_MASK | I915_EXEC_NO_RELOC | I915_EXEC_HANDLE_LUT |
                                     I915_EXEC_BATCH_FIRST | I915_EXEC_FENCE_ARRAY | I915_EXEC_GEN7_SOL_RESET;

struct Binding {
  drm_i915_gem_exec_object2& entry;
  std::shared_ptr<Object> object;
  uint64_t address = 0;
  bool written = false;

  [[nodiscard]] bool has(uint64_t flag) const { return (entry.flags & flag) != 0; }
  [[nodiscard]] uint64_t size() const {
    return std::max<uint64_t>(object->size(), has(EXEC_OBJECT_PAD_TO_SIZE) ? entry.pad_to_size : 0);
  }
  [[nodiscard]] uint64_t alignment() const { return std::max<uint64_t>(entry.alignment, gen::kPageBytes); }
  [[nodiscard]] std::span<drm_i915_gem_relocation_entry> relocations() const {
    return user_array<drm_i915_gem_relocation_entry>(entry.relocs_ptr, entry.relocation_count);
  }
};

// Gives each object of a submission its address.
class Placer {
 public:
  // Unless `evictions` is 0, no object keeps its last address, and the new ones depend on the number.
  Placer(uint64_t address_space_bytes, uint64_t evictions)
      : bytes_(address_space_bytes), evictions_(evictions) {}

  void place(std::span<Binding> bindings) {
    std::vector<Binding*> homeless;
    for (Binding& binding : bindings) {
      if (!binding.has(EXEC_OBJECT_PINNED)) continue;
      require(binding.entry.offset == gen::canonical_address(binding.entry.offset));
      require(try_at(binding, gen::address48(binding.entry.offset)));
    }
    for (Binding& binding : bindings) {
      const std::optional<uint64_t> last = evictions_ == 0 ? binding.object->address : std::nullopt;
      if (!binding.has(EXEC_OBJECT_PINNED) && !(last && try_at(binding, *last))) homeless.push_back(&binding);
    }
    for (Binding* binding : homeless) require(find_room(*binding), ENOSPC);
  }

 private:
  bool try_at(Binding& binding, uint64_t address) {
    const uint64_t limit =
        binding.has(EXEC_OBJECT_SUPPORTS_48B_ADDRESS) ? bytes_ : std::min(bytes_, uint64_t{1} << 32);
    if (address % binding.alignment() != 0 || address > limit || binding.size() > limit - address)
      return false;
    const auto next = starts_by_end_.upper_bound(address);
    if (next != starts_by_end_.end() && next->second < address + binding.size()) return false;
    starts_by_end_.emplace(address + binding.size(), address);
    binding.address = address;
    return true;
  }

  // Not at 0, so that a relocation that was left out shows.
  bool find_room(Binding& binding) {
    const auto try_after = [&](uint64_t end) {
      return try_at(binding, (end + binding.alignment() - 1) & -binding.alignment());
    };
    if (try_after((1 + evictions_ % 16) * gen::kPageBytes) || try_after(gen::kPageBytes)) return true;
    return std::ranges::any_of(starts_by_end_, [&](const auto& taken) { return try_after(taken.first); });
  }

  uint64_t bytes_;
  uint64_t evictions_;
  std::map<uint64_t, uint64_t> starts_by_end_;
};

// Gen7's address space is shared with other programs, whose work can push objects out at any time. Under
// --strict that happens before every fourth submission, so that a missing relocation shows.
uint64_t evictions(const Engine& engine) {
  const Seqno next = engine.last_submitted() + 1;
  return engine.settings().strict && !engine.device().has_softpin && next % 4 == 0 ? next / 4 : 0;
}

void check_entries(std::span<const drm_i915_gem_exec_object2> entries) {
  std::vector<uint32_t> handles;
  for (const auto& entry : entries) {
    require((entry.flags & __EXEC_OBJECT_UNKNOWN_FLAGS) == 0 && (entry.flags & EXEC_OBJECT_NEEDS_GTT) == 0);
    require(entry.alignment == 0 || std::has_single_bit(entry.alignment));
    require((entry.flags & EXEC_OBJECT_PAD_TO_SIZE) == 0 || entry.pad_to_size % gen::kPageBytes == 0);
    handles.push_back(entry.handle);
  }
  std::ranges::sort(handles);
  require(std::ranges::adjacent_find(handles) == handles.end());
}

Binding& target_of(const drm_i915_gem_relocation_entry& relocation, std::span<Binding> bindings,
                   bool by_index) {
  const auto found =
      by_index ? bindings.begin() +
                     static_cast<ptrdiff_t>(std::min<size_t>(relocation.target_handle, bindings.size()))
               : std::ranges::find(bindings, relocation.target_handle,
                                   [](const Binding& binding) { return binding.entry.handle; });
  require(found != bindings.end(), ENOENT);
  return *found;
}

void relocate(std::span<Binding> bindings, uint64_t flags, Engine& engine) {
  const bool moved = std::ranges::any_of(bindings, [](const Binding& binding) {
    return gen::address48(binding.entry.offset) != binding.address;
  });
  if ((flags & I915_EXEC_NO_RELOC) != 0 && !moved) return;
  const size_t pointer_bytes = engine.device().generation >= gen::Generation::Gen8 ? 8 : 4;
  for (const Binding& binding : bindings) {
    for (auto& relocation : binding.relocations()) {
      Binding& target = target_of(relocation, bindings, (flags & I915_EXEC_HANDLE_LUT) != 0);
      target.written |= relocation.write_domain != 0;
      if (relocation.presumed_offset == gen::canonical_address(target.address)) continue;
      require(relocation.offset % 4 == 0 && relocation.offset <= binding.object->size() - pointer_bytes);
      engine.wait(binding.object->last_use);
      const uint64_t value = gen::canonical_address(target.address + static_cast<int32_t>(relocation.delta));
      std::memcpy(binding.object->data() + relocation.offset, &value, pointer_bytes);
      relocation.presumed_offset = gen::canonical_address(target.address);
    }
  }
}

// Returns what the command parser has against a batch that may run.
std::string parse(const gen::Device& device, const Object& batch, const drm_i915_gem_execbuffer2& argument) {
  const uint64_t bytes =
      argument.batch_len != 0 ? argument.batch_len : batch.size() - argument.batch_start_offset;
  const auto* start = reinterpret_cast<const uint32_t*>(batch.data() + argument.batch_start_offset);
  ParsedBatch parsed = parse_batch(device, {start, bytes / 4});
  require(!parsed.malformed);
  return std::move(parsed.objection);
}

}  // namespace

void File::execbuffer(drm_i915_gem_execbuffer2& argument) {
  require((argument.flags & ~kSupportedFlags) == 0 &&
          (argument.flags & I915_EXEC_RING_MASK) <= I915_EXEC_RENDER);
  require(argument.buffer_count != 0 && (argument.batch_start_offset | argument.batch_len) % 8 == 0);
  require((argument.flags & I915_EXEC_FENCE_ARRAY) != 0 ||
          (argument.num_cliprects == 0 && argument.cliprects_ptr == 0));
  Request request{.context = context(i915_execbuffer2_get_context_id(argument))};
  require(!request.context->banned, EIO);

  // One queue runs in order, so a fence that exists is always ahead.
  const auto fences =
      user_array<const drm_i915_gem_exec_fence>(argument.cliprects_ptr, argument.num_cliprects);
  for (const auto& fence : fences)
    require(syncs_.at(fence.handle) || (fence.flags & I915_EXEC_FENCE_WAIT) == 0);

  const auto entries = user_array<drm_i915_gem_exec_object2>(argument.buffers_ptr, argument.buffer_count);
  check_entries(entries);
  std::vector<Binding> bindings;
  bindings.reserve(entries.size());
  for (auto& entry : entries)
    bindings.push_back({entry, objects_.at(entry.handle), 0, (entry.flags & EXEC_OBJECT_WRITE) != 0});
  const Binding& batch = (argument.flags & I915_EXEC_BATCH_FIRST) != 0 ? bindings.front() : bindings.back();
  require(!batch.written && argument.batch_start_offset < batch.object->size());
  require(argument.batch_len <= batch.object->size() - argument.batch_start_offset);
  for (const Binding& binding : bindings) {
    binding.object->pin_pages();
    binding.object->flush_for_gpu();
  }
  Placer(node_.address_space_bytes(), evictions(engine_)).place(bindings);
  relocate(bindings, argument.flags, engine_);
  request.objection = parse(engine_.device(), *batch.object, argument);

  std::vector<eu::MemoryRange> ranges;
  for (const Binding& binding : bindings) {
    Object& object = *binding.object;
    object.address = binding.address;
    if (!binding.has(EXEC_OBJECT_PINNED)) binding.entry.offset = gen::canonical_address(binding.address);
    const bool snooped = !engine_.device().has_llc && object.caching() == I915_CACHING_CACHED;
    ranges.push_back({binding.address, object.size(), object.data(), !object.is_read_only(), snooped});
    request.objects.push_back(Object::lend_to_gpu(binding.object));
  }
  request.memory = AddressSpace(std::move(ranges));
  request.start = batch.address + argument.batch_start_offset;

  const Seqno seqno = engine_.submit(std::move(request));
  for (const Binding& binding : bindings) {
    binding.object->last_use = seqno;
    if (binding.written) binding.object->last_write = seqno;
  }
  for (const auto& fence : fences) {
    if ((fence.flags & I915_EXEC_FENCE_SIGNAL) != 0) syncs_.at(fence.handle) = seqno;
  }
}

}  // namespace cruller::sim::i915
