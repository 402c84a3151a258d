#include "src/core/timeline.hpp"

#include "gen/registers.hpp"

namespace cruller::core {
namespace {

constexpr size_t kMaxSpareFlights = 8;

// Makes room for one more, so that adding it cannot fail.
void reserve_one(auto& items) {
  if (items.size() == items.capacity()) items.reserve(2 * items.size() + 8);
}

}  // namespace

Timeline::Timeline(Device& device)
    : device_(device), engine_(*device.node), encoder_(*device.node, device.allocator) {
  spares_.reserve(kMaxSpareFlights);
}

uint64_t Timeline::last_serial() const {
  if (open_) return open_->batch.serial();
  return submitted_.empty() ? 0 : submitted_.back()->batch.serial();
}

Flight* Timeline::find(uint64_t serial) const {
  if (open_ && open_->batch.serial() == serial) return open_.get();
  for (auto flight = submitted_.rbegin(); flight != submitted_.rend() && (*flight)->batch.serial() >= serial;
       ++flight) {
    if ((*flight)->batch.serial() == serial) return flight->get();
  }
  return nullptr;
}

bool Timeline::has_room(const gpu::Launch& launch) const {
  return !open_ || gpu::Encoder::fits(open_->batch, launch);
}

void Timeline::add(Event& event, const gpu::Launch& launch) {
  if (!open_) {
    reserve_one(submitted_);
    if (spares_.empty()) spares_.push_back(std::make_shared<Flight>(device_));
    encoder_.begin(spares_.back()->batch);
    open_ = std::move(spares_.back());
    spares_.pop_back();
  }
  try {
    encode(event, launch);
  } catch (...) {
    // Only its commands keep the context alive while the GPU reads a batch, so one without any must not go.
    if (!open_->events.first) {
      encoder_.forget_state();
      open_->batch.release();  // The launch still holds all that this did.
      recycle(std::move(open_));
    }
    throw;
  }
}

void Timeline::encode(Event& event, const gpu::Launch& launch) {
  gpu::Batch& batch = open_->batch;
  require(gpu::Encoder::fits(batch, launch), CL_OUT_OF_RESOURCES, "the kernel's arguments are too large");
  if (event.after_batch == batch.serial()) encoder_.order();
  if (event.profiled) event.timestamps[0] = encoder_.timestamp(batch);
  encoder_.launch(batch, launch);
  if (event.profiled) event.timestamps[1] = encoder_.timestamp(batch);
  open_->profiled |= event.profiled;
  open_->events.push(event);
  event.batch = batch.serial();
}

void Timeline::submit() {
  if (open_->profiled) {
    open_->gpu_time = device_.node->read_timestamp();
    open_->host_time = now();
  }
  encoder_.end(open_->batch);
  if (debug().batch) log("batch\n" + open_->batch.describe());
  open_->batch.submit(engine_);
  submitted_.push_back(std::move(open_));
}

void Timeline::refuse(cl_int error) {
  encoder_.forget_state();
  open_->error = error;
  for (Event* event = open_->events.first; event; event = event->next) event->error = error;
  submitted_.push_back(std::move(open_));
}

Timeline::FlightRef Timeline::take_oldest() {
  FlightRef oldest = std::move(submitted_.front());
  submitted_.erase(submitted_.begin());
  return oldest;
}

void Timeline::recycle(FlightRef flight) {
  flight->error = CL_SUCCESS;
  flight->profiled = false;
  if (spares_.size() < kMaxSpareFlights) spares_.push_back(std::move(flight));
}

void Timeline::read_times(const Flight& flight, Event& event) {
  Event::Times& times = event.times;
  times.started = times.ended = std::max(times.submitted, last_end_);
  if (!event.has_launch) return;
  constexpr uint64_t kGiga = 1'000'000'000;
  const uint64_t hz = device_.timestamp_hz;
  // On Gen7 a batch and the CPU read different upper bits (Beignet's intel_gpgpu.c).
  const uint32_t bits = device_.hardware().generation < gen::Generation::Gen8 ? 32 : gen::kTimestampBits;
  const auto between = [&](uint64_t from, uint64_t to) {
    const uint64_t ticks = (to - from) & ((uint64_t{1} << bits) - 1);
    return ticks / hz * kGiga + ticks % hz * kGiga / hz;
  };
  const uint64_t start = flight.batch.result(event.timestamps[0]);
  const uint64_t duration = between(start, flight.batch.result(event.timestamps[1]));
  // The two clocks were read a moment apart and drift, so the start is kept within what is possible.
  const uint64_t by_gpu = flight.host_time + between(flight.gpu_time.value_or(start), start);
  times.started = std::max(times.started, std::min(by_gpu, now() - duration));
  times.ended = last_end_ = times.started + duration;
}

}  // namespace cruller::core
