// The render engine as i915 drives it: a queue of requests that run in order on a thread of their own.
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>

#include "sim/streamer/streamer.hpp"

namespace cruller::sim::i915 {

struct Context {
  explicit Context(gen::Generation generation) : state(generation) {}

  ContextState state;  // Only the engine's thread touches it.
  std::atomic<bool> recoverable = true;
  std::atomic<bool> banned = false;
  std::atomic<uint32_t> hangs = 0;
  int64_t priority = 0;
  bool persistent = true;
};

struct Request {
  std::shared_ptr<Context> context;
  AddressSpace memory;
  std::vector<std::shared_ptr<const void>> objects;  // Kept alive until it ends.
  uint64_t start = 0;
  std::string objection;  // Of Gen7's command parser.
};

// Requests are numbered from 1, and complete in that order.
using Seqno = uint64_t;

// Its threads run until the process ends, so it must never be destroyed.
class Engine {
 public:
  // Reports of broken rules are appended to `reports_path`.
  Engine(const Settings& settings, std::string reports_path)
      : gpu_(settings), reports_path_(std::move(reports_path)) {}

  [[nodiscard]] const Settings& settings() const { return gpu_.settings; }
  [[nodiscard]] const gen::Device& device() const { return gpu_.device; }
  [[nodiscard]] const Fuses& fuses() const { return gpu_.fuses; }
  [[nodiscard]] uint64_t timestamp() const { return gpu_.clock.read_from_host(); }

  Seqno submit(Request request);
  [[nodiscard]] Seqno last_submitted() const { return submitted_; }
  [[nodiscard]] bool is_complete(Seqno seqno) const { return completed_ >= seqno; }
  // False if the time ran out. A negative timeout never does.
  bool wait(Seqno seqno, std::chrono::nanoseconds timeout = std::chrono::nanoseconds(-1));

 private:
  [[noreturn]] void serve();
  [[noreturn]] void watch();
  void run(Request& request);
  void reset(Context& context, std::string_view cause) const;
  [[noreturn]] void stop_process(std::string_view report) const;

  Gpu gpu_;
  std::string reports_path_;

  std::mutex mutex_;
  int threads_ = 0;  // They start with the first request.
  std::condition_variable work_arrived_;
  std::condition_variable work_completed_;
  std::deque<Request> queue_;
  std::atomic<Seqno> submitted_ = 0;
  std::atomic<Seqno> completed_ = 0;
  Seqno awaited_ = 0;
};

}  // namespace cruller::sim::i915
