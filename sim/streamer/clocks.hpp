// The GPU's timestamp counter, and the watchdog.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "gen/device.hpp"

namespace cruller::sim {

// Between batches the counter follows the host's clock, as drivers expect. Inside one it moves by modelled
// time only, so that the difference of two timestamps says nothing about the speed of the host.
class GpuClock {
 public:
  explicit GpuClock(const gen::Device& device) : tick_ns_(1e9 / device.timestamp_hz) {}

  // From any thread.
  [[nodiscard]] uint64_t read_from_host() const { return ticks(host_ns() + lead_ns_); }

  // From the command streamer.
  void catch_up() { now_ns_ = std::max(now_ns_, host_ns() + lead_ns_); }
  void advance(double ns) {
    now_ns_ += ns;
    lead_ns_ = std::max<double>(lead_ns_, now_ns_ - host_ns());
  }
  uint64_t read() {
    advance(tick_ns_);
    return ticks(now_ns_);
  }

 private:
  [[nodiscard]] double host_ns() const {
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - power_on_).count();
  }
  [[nodiscard]] uint64_t ticks(double ns) const { return static_cast<uint64_t>(ns / tick_ns_); }

  std::chrono::steady_clock::time_point power_on_ = std::chrono::steady_clock::now();
  double tick_ns_;
  double now_ns_ = 0;
  std::atomic<double> lead_ns_ = 0;  // How far modelled time has run ahead of the host's.
};

class Watchdog {
 public:
  explicit Watchdog(double seconds)
      : patience_(std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds))) {}

  // From the command streamer.
  void arm() {
    feed();
    expired_ = false;
  }
  void feed() { deadline_ = Clock::now() + patience_; }
  [[nodiscard]] const std::atomic<bool>& expired() const { return expired_; }

  // From another thread, now and then, while a batch runs.
  void check() {
    if (Clock::now() > deadline_.load()) expired_ = true;
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::duration patience_;
  std::atomic<Clock::time_point> deadline_;
  std::atomic<bool> expired_ = false;
};

}  // namespace cruller::sim
