// What one dispatch's messages reach through its binding table and its sampler table.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "sim/machine.hpp"
#include "sim/surfaces/image_caches.hpp"
#include "sim/surfaces/sampler.hpp"

namespace cruller::sim {

struct StateTables {
  Heap surface_heap;
  Heap dynamic_heap;
  uint32_t binding_table = 0;
  uint32_t sampler_table = 0;
  std::optional<Heap> binding_table_pool{};  // Without one the table lies in the surface heap.
};

class Bindings final : public eu::Environment {
 public:
  Bindings(const Machine& machine, const StateTables& tables, ImageCaches& caches)
      : machine_(machine), generation_(machine.device.generation), tables_(tables), caches_(caches) {}

  eu::MemoryRange find_memory(uint64_t address) const override { return machine_.memory.find(address); }
  eu::BufferSurface buffer_surface(unsigned index) const override;
  void sample(const eu::SampleRequest& request, eu::Texels& result) const override;
  void typed_read(const eu::TexelAddresses& where, eu::Texels& result) const override;
  void typed_write(const eu::TexelAddresses& where, unsigned channels,
                   const eu::Texels& texels) const override;
  uint32_t* atomic_texel(const eu::TexelAddresses& where, unsigned lane) const override;
  void media_read(const eu::MediaBlock& block, std::span<uint8_t> data) const override;
  void media_write(const eu::MediaBlock& block, std::span<const uint8_t> data) const override;

 private:
  enum class Use : uint8_t { Sample, TypedRead, TypedWrite, Media };

  // States are decoded and checked at their first use, by whichever core gets there. Later uses take no lock.
  template <class Value, size_t kCount>
  class Memo {
   public:
    const Value& get(size_t key, auto&& make) {
      if (const Value* known = known_.at(key).load(std::memory_order_acquire)) return *known;
      const std::lock_guard lock(mutex_);
      auto found = values_.find(key);
      if (found == values_.end()) found = values_.emplace(key, make()).first;
      known_[key].store(&found->second, std::memory_order_release);
      return found->second;
    }

   private:
    std::array<std::atomic<const Value*>, kCount> known_{};
    std::mutex mutex_;
    std::map<size_t, Value> values_;
  };

  static constexpr size_t kBindingTableEntries = 256;
  static constexpr size_t kSamplerTableEntries = 16;

  gen::SurfaceState surface_state(unsigned index) const;
  // Empty for a null surface, which reads zero and drops writes.
  const std::optional<Image>& image(unsigned index, Use use) const;
  void check_use(const Image& image, Use use) const;
  Color read_color(uint64_t offset) const;
  Color read_haswell_integer_border(const gen::SamplerState& state, const Image& image) const;
  Sampler read_sampler(uint32_t table, unsigned index) const;

  const Machine& machine_;
  gen::Generation generation_;
  StateTables tables_;
  ImageCaches& caches_;
  mutable Memo<std::optional<Image>, kBindingTableEntries * 4> images_;
  mutable Memo<Sampler, kSamplerTableEntries> samplers_;
};

}  // namespace cruller::sim
