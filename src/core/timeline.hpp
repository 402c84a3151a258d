// A context's batches, in the order in which the GPU runs them. Used under the scheduler's lock.
#pragma once

#include "src/core/event.hpp"
#include "src/gpu/encoder.hpp"

namespace cruller::core {

// A batch, and the commands that end with it.
struct Flight {
  explicit Flight(Device& device) : batch(device.allocator, device.hardware()) {}

  gpu::Batch batch;
  EventList events;
  std::shared_ptr<Flight> landed_before;
  cl_int error = CL_SUCCESS;
  bool profiled = false;
  // Both clocks at its submission, if it is profiled.
  uint64_t host_time = 0;
  std::optional<uint64_t> gpu_time;
};

class Timeline {
 public:
  using FlightRef = std::shared_ptr<Flight>;

  explicit Timeline(Device& device);

  [[nodiscard]] const drm::Engine& engine() const { return engine_; }
  // The batch that is being filled, or null.
  [[nodiscard]] const FlightRef& open() const { return open_; }
  // Those that the GPU has, oldest first.
  [[nodiscard]] const std::vector<FlightRef>& submitted() const { return submitted_; }
  // Of the newest batch that has not ended, or 0.
  [[nodiscard]] uint64_t last_serial() const;
  // Null once that batch has ended.
  [[nodiscard]] Flight* find(uint64_t serial) const;

  [[nodiscard]] bool has_room(const gpu::Launch& launch) const;
  // Adds to the open batch, or opens one.
  void add(Event& event, const gpu::Launch& launch);
  // If this throws the batch stays open, for refuse().
  void submit();
  // Files the open batch as submitted though it will never run.
  void refuse(cl_int error);
  FlightRef take_oldest();
  // Takes back a flight whose batch has been released.
  void recycle(FlightRef flight);

  // Fills in when an event of a finished flight started and ended.
  void read_times(const Flight& flight, Event& event);

 private:
  void encode(Event& event, const gpu::Launch& launch);

  Device& device_;
  drm::Engine engine_;
  gpu::Encoder encoder_;
  FlightRef open_;
  std::vector<FlightRef> submitted_;
  std::vector<FlightRef> spares_;
  uint64_t last_end_ = 0;
};

}  // namespace cruller::core
