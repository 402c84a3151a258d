#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <thread>

#include "src/drm/discovery.hpp"
#include "src/gpu/pipeline.hpp"
#include "tools/cruller-info/self_test.hpp"

namespace cruller::self_test {
namespace {

namespace pipeline = gpu::pipeline;
using namespace std::chrono_literals;

std::unique_ptr<drm::Node> open_node() {
  drm::Discovery found = drm::discover();
  if (!found.node) throw std::runtime_error(found.obstacles.front());
  return std::move(found.node);
}

// A context with one open batch. It is never destroyed, as the driver's own allocator is not.
struct Rig {
  Rig() { batch.open(); }

  uint32_t post(gen::PostSync what, uint64_t value = 0) {
    const uint32_t offset = batch.reserve(sizeof value);
    pipeline::post(batch, what, offset, value);
    return offset;
  }

  void run() {
    batch.emit(gen::BatchBufferEnd{});
    std::fputs(batch.describe().c_str(), stderr);
    batch.submit(engine);
    while (!batch.wait(engine, 1s)) std::fputs("The batch has not ended yet.\n", stderr);
  }

  // A reset ends a wait too, so only a write shows that the batch got to its end.
  void run_to_the_end() {
    constexpr uint64_t kMark = 0x0123'4567'89ab'cdef;
    const uint32_t offset = post(gen::PostSync::WriteImmediate, kMark);
    run();
    if (batch.result(offset) != kMark)
      throw std::runtime_error(fmt::format("the CPU reads {:#x} where the batch's last command writes {:#x}",
                                           batch.result(offset), kMark));
  }

  const std::unique_ptr<drm::Node> node = open_node();
  drm::Allocator allocator{*node};
  const drm::Engine engine{*node};
  gpu::Batch batch{allocator, node->hardware()};
};

void map_a_buffer(Rig& rig) {
  const auto buffer = rig.allocator.allocate(1 << 20);
  if (std::ranges::any_of(std::span(buffer->data, buffer->size),
                          [](std::byte byte) { return byte != std::byte{}; }))
    throw std::runtime_error("a new buffer does not hold zeros");
}

void set_up_the_pipeline(Rig& rig) {
  pipeline::select(rig.batch);
  pipeline::set_base_addresses(rig.batch);
  for (const bool with_slm : {true, false}) {
    pipeline::partition_l3(rig.batch, with_slm);
    pipeline::set_front_end(rig.batch,
                            {.max_threads = rig.node->eus() * rig.node->hardware().threads_per_eu});
  }
  rig.run_to_the_end();
}

// The host's clock brackets the two timestamps from outside and from inside.
void compare_clocks(Rig& rig) {
  using Clock = std::chrono::steady_clock;
  const auto stamp = [&] {
    rig.batch.open();
    const uint32_t offset = rig.post(gen::PostSync::WriteTimestamp);
    rig.run_to_the_end();
    return static_cast<uint32_t>(rig.batch.result(offset));
  };
  constexpr std::chrono::duration<double> kPause = 50ms;
  const auto start = Clock::now();
  const uint32_t first = stamp();
  std::this_thread::sleep_for(kPause);
  const double seconds = static_cast<double>(stamp() - first) / rig.node->timestamp_hz();
  const std::chrono::duration<double> at_most = Clock::now() - start;
  if (seconds < 0.9 * kPause.count() || seconds > 1.1 * at_most.count()) {
    throw std::runtime_error(fmt::format("the GPU counts {:.4f} s where the CPU counts {} to {:.4f} s",
                                         seconds, kPause.count(), at_most.count()));
  }
}

Rung rung(const char* name, void (*body)(Rig&)) {
  return {name, [body] {
            static Rig* const rig = new Rig;
            body(*rig);
          }};
}

}  // namespace

std::vector<Rung> batch_rungs() {
  return {
      rung("A context and a mapped buffer", map_a_buffer),
      rung("An empty batch", [](Rig& rig) { rig.run(); }),
      rung("A batch that writes to memory", [](Rig& rig) { rig.run_to_the_end(); }),
      rung("Pipeline set-up and L3 partitions", set_up_the_pipeline),
      rung("Timestamps", compare_clocks),
  };
}

}  // namespace cruller::self_test
