// Queues, events and their callbacks.
#include <mutex>

#include "utests/runtime/runtime.hpp"

namespace cruller::harness {
namespace {

constexpr cl_command_queue_properties kOutOfOrder = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

// Long enough for a driver that would wrongly run a command to do so.
void let_it_try(cl_command_queue queue) {
  check(clFlush(queue));
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

void CL_CALLBACK call_function(cl_event /*event*/, cl_int status, void* function) {
  (*static_cast<std::function<void(cl_int)>*>(function))(status);
}

std::array<cl_ulong, 5> times_of(cl_event event) {
  std::array<cl_ulong, 5> times{};
  for (cl_uint i = 0; i < times.size(); ++i)
    times[i] = info<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_QUEUED + i);
  return times;
}

}  // namespace

UTEST(runtime_queue_properties) {
  require("cl_khr_create_command_queue");
  const std::vector<cl_queue_properties> properties{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
  const Queue queue(EXTENSION(clCreateCommandQueueWithPropertiesKHR)(device().context, device().id,
                                                                     properties.data(), Checked()));
  EXPECT_EQ(info<std::vector<cl_queue_properties>>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES_ARRAY),
            properties);
  EXPECT_EQ(info<cl_bitfield>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES), CL_QUEUE_PROFILING_ENABLE);
}

UTEST(runtime_in_order_queue_waits_behind_user_event) {
  const Queue queue = make_queue();
  const Buffer values(Words(64, 0));
  const Event gate = user_event();
  Words middle(64);
  const Event first = step(queue, values, 1, {gate});
  const Event second = step(queue, values, 2);
  check(clEnqueueReadBuffer(queue, values, CL_FALSE, 0, values.bytes(), middle.data(), 0, nullptr, nullptr));
  const Event last = step(queue, values, 3);
  let_it_try(queue);
  EXPECT_GT(status_of(second), CL_COMPLETE);
  EXPECT_EQ(values.read(), Words(64, 0));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  wait_for(last);
  EXPECT_EQ(status_of(first), CL_COMPLETE);
  EXPECT_EQ(middle, Words(64, 12));
  EXPECT_EQ(values.read(), Words(64, 123));
}

UTEST(runtime_out_of_order_queue_overtakes) {
  const Queue queue = make_queue(kOutOfOrder);
  const Buffer values(Words(64, 0));
  const Event gate = user_event();
  const Event held = step(queue, values, 1, {gate});
  Event marker;
  check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, marker.out()));
  wait_for(step(queue, values, 2));
  EXPECT_GT(status_of(marker), CL_COMPLETE);
  check(clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr));
  const Event behind_barrier = step(queue, values, 3);
  let_it_try(queue);
  EXPECT_GT(status_of(behind_barrier), CL_COMPLETE);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(queue));
  EXPECT_EQ(status_of(marker), CL_COMPLETE);
  EXPECT_EQ(values.read(), Words(64, 213));
}

UTEST(runtime_marker_waits_for_what_overtook_a_barrier) {
  const Queue queue = make_queue(kOutOfOrder);
  const Buffer values(Words(8, 0));
  const std::array gates{user_event(), user_event()};
  step(queue, values, 1, {gates[0]});
  Event barrier;
  check(clEnqueueBarrierWithWaitList(queue, 1, &gates[1].get(), barrier.out()));
  Event marker;
  check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, marker.out()));
  check(clSetUserEventStatus(gates[1], CL_COMPLETE));
  let_it_try(queue);
  EXPECT_GT(status_of(marker), CL_COMPLETE);
  check(clSetUserEventStatus(gates[0], CL_COMPLETE));
  wait_for(marker);
  EXPECT_EQ(values.read(), Words(8, 1));
}

UTEST(runtime_dependencies_across_queues) {
  const std::array<Queue, 3> queues{make_queue(), make_queue(kOutOfOrder), make_queue()};
  const Buffer values(Words(512, 0));
  Event previous = step(queues[0], values, 1);
  for (cl_uint digit = 2; digit <= 8; ++digit) {
    check(clFlush(queues[(digit - 2) % 3]));
    previous = step(queues[(digit - 1) % 3], values, digit, {previous});
  }
  wait_for(previous);
  EXPECT_EQ(values.read(), Words(512, 12345678));
}

UTEST(runtime_old_markers_and_barriers) {
  const Queue queue = make_queue(kOutOfOrder);
  const Buffer values(Words(8, 0));
  const Event gate = user_event();
  check(clEnqueueWaitForEvents(queue, 1, &gate.get()));
  step(queue, values, 1);
  check(clEnqueueBarrier(queue));
  step(queue, values, 2);
  Event marker;
  check(clEnqueueMarker(queue, marker.out()));
  let_it_try(queue);
  EXPECT_EQ(values.read(), Words(8, 0));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  wait_for(marker);
  EXPECT_EQ(values.read(), Words(8, 12));
}

UTEST(runtime_failed_user_event_ends_its_dependants) {
  require(device().is_cruller, "a queue that outlives a failed command");
  const Queue queue = make_queue();
  const Queue other = make_queue();
  const Buffer values(Words(8, 0));
  const Event gate = user_event();
  step(queue, values, 1);
  const Event direct = step(queue, values, 2, {gate});
  const Event indirect = step(other, values, 3, {direct});
  const Event merely_later = step(queue, values, 4);
  std::atomic<cl_int> reported = 1;
  std::function<void(cl_int)> callback = [&](cl_int status) { reported = status; };
  check(clSetEventCallback(indirect, CL_COMPLETE, call_function, &callback));

  check(clSetUserEventStatus(gate, -77));
  EXPECT_EQ(clWaitForEvents(1, &indirect.get()), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  wait_for(merely_later);
  EXPECT_EQ(status_of(gate), -77);
  EXPECT_LT(status_of(direct), 0);
  EXPECT_TRUE(eventually([&] { return reported < 0; }));
  cl_uint word = 99;
  EXPECT_EQ(clEnqueueReadBuffer(queue, values, CL_TRUE, 0, 4, &word, 1, &direct.get(), nullptr),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(word, 99);
  EXPECT_EQ(values.read(), Words(8, 14));
}

UTEST(runtime_callbacks_fire_once_without_a_wait) {
  const Buffer values(Words(8, 0));
  const Event gate = user_event();
  const Event event = step(device().queue, values, 1, {gate});
  std::mutex mutex;
  std::vector<cl_int> seen;
  std::function<void(cl_int)> callback = [&](cl_int status) {
    const std::lock_guard lock(mutex);
    seen.push_back(status);
  };
  const auto have_fired = [&](size_t count) {
    return eventually([&] {
      const std::lock_guard lock(mutex);
      return seen.size() >= count;
    });
  };
  for (const cl_int status : {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE})
    check(clSetEventCallback(event, status, call_function, &callback));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  ASSERT_TRUE(have_fired(3));
  check(clSetEventCallback(event, CL_COMPLETE, call_function, &callback));
  ASSERT_TRUE(have_fired(4));
  check(clFinish(device().queue));
  EXPECT_EQ(seen, (std::vector{CL_SUBMITTED, CL_RUNNING, CL_COMPLETE, CL_COMPLETE}));
}

UTEST(runtime_callback_may_enqueue_and_block) {
  require(device().is_cruller, "blocking calls in a callback");
  const Queue queue = make_queue();
  const Buffer values(Words(8, 0));
  const Event gate = user_event();
  const Event done = user_event();
  Words seen;
  std::function<void(cl_int)> callback = [&](cl_int) {
    step(queue, values, 2);
    check(clFinish(queue));
    seen = values.read();
    check(clSetUserEventStatus(done, CL_COMPLETE));
  };
  check(clSetEventCallback(step(queue, values, 1, {gate}), CL_COMPLETE, call_function, &callback));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  wait_for(done);
  EXPECT_EQ(seen, Words(8, 12));
}

UTEST(runtime_wait_does_not_deadlock_with_a_blocked_callback) {
  require(device().is_cruller, "a callback that waits for the application");
  const Buffer values(Words(8, 0));
  std::atomic<bool> may_return = false;
  std::atomic<bool> returned = false;
  std::function<void(cl_int)> callback = [&](cl_int) {
    returned = eventually([&] { return may_return.load(); });
  };
  {
    const Gate gate;
    check(clSetEventCallback(step(device().queue, values, 1), CL_COMPLETE, call_function, &callback));
    step(device().queue, values, 2);
  }
  EXPECT_EQ(values.read(), Words(8, 12));
  may_return = true;
  EXPECT_TRUE(eventually([&] { return returned.load(); }));
}

UTEST(runtime_polling_needs_no_flush) {
  require(device().is_cruller, "progress without clFlush");
  const Buffer values(Words(8, 0));
  const Event event = step(device().queue, values, 7);
  EXPECT_TRUE(eventually([&] { return status_of(event) == CL_COMPLETE; }));
}

UTEST(runtime_objects_released_in_flight) {
  std::atomic<int> destroyed = 0;
  const auto count = [](auto, void* counter) { ++*static_cast<std::atomic<int>*>(counter); };
  Words result(64);
  Event gate;
  Event read;
  {
    const Handle context(clCreateContext(nullptr, 1, &device().id, nullptr, nullptr, Checked()));
    const Handle queue(clCreateCommandQueue(context, device().id, 0, Checked()));
    const std::string source = kernel_source(kCommonKernels);
    const char* text = source.c_str();
    const Handle program(clCreateProgramWithSource(context, 1, &text, nullptr, Checked()));
    check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    Words start(64, 4);
    const Handle buffer(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 256, start.data(), Checked()));
    check(clSetMemObjectDestructorCallback(buffer, count, &destroyed));
    check(clSetContextDestructorCallback(context, count, &destroyed));
    const Kernel kernel(program, "step_with");
    kernel.set({buffer, 2U});
    gate = Event(clCreateUserEvent(context, Checked()));
    const size_t size = 64;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &size, nullptr, 1, &gate.get(), nullptr));
    kernel.set({buffer, 9U});  // Too late for that launch.
    check(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 256, result.data(), 0, nullptr, read.out()));
  }
  EXPECT_EQ(destroyed, 0);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  wait_for(read);
  EXPECT_EQ(result, Words(64, 42));
  gate = {};
  read = {};
  EXPECT_TRUE(eventually([&] { return destroyed == 2; }));
}

UTEST(runtime_profiling) {
  const Queue queue = make_queue(CL_QUEUE_PROFILING_ENABLE);
  const Buffer values(Words(256, 3));
  const Kernel spin(kCommonKernels, "spin");
  std::array<Event, 4> events;
  const size_t size = values.size();
  for (const int i : {0, 1}) {
    spin.set({values, i == 0 ? 10U : 20000U});
    check(clEnqueueNDRangeKernel(queue, spin, 1, nullptr, &size, nullptr, 0, nullptr, events[i].out()));
  }
  check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, events[2].out()));
  cl_uint word = 0;
  check(clEnqueueReadBuffer(queue, values, CL_TRUE, 0, sizeof word, &word, 0, nullptr, events[3].out()));

  cl_ulong previous_end = 0;
  for (const Event& event : events) {
    const auto times = times_of(event);
    EXPECT_TRUE(std::ranges::is_sorted(times));
    EXPECT_GE(times[2], previous_end);
    previous_end = times[3];
  }
  if (device().is_cruller) {
    const auto duration = [&](int i) { return times_of(events[i])[3] - times_of(events[i])[2]; };
    EXPECT_GT(duration(1), 10 * duration(0));
    cl_ulong device_time = 0;
    cl_ulong host_time = 0;
    check(clGetDeviceAndHostTimer(device().id, &device_time, &host_time));
    EXPECT_GE(device_time, previous_end);
  }
  EXPECT_EQ(
      clGetEventProfilingInfo(step(device().queue, values, 0), CL_PROFILING_COMMAND_END, 0, nullptr, nullptr),
      CL_PROFILING_INFO_NOT_AVAILABLE);
  check(clFinish(device().queue));
}

// More than fills one batch, with an argument that changes every time.
UTEST(runtime_many_launches_keep_their_order) {
  const Buffer values(Words(16, 0));
  const Kernel kernel(kCommonKernels, "step_with");
  cl_uint expected = 0;
  for (const bool held : {false, true}) {
    const Gate gate(held);
    for (cl_uint i = 0; i < 1500; ++i) {
      kernel.set({values, i});
      kernel.enqueue(16, 16);
      expected = expected * 10 + i;
    }
  }
  EXPECT_EQ(values.read(), Words(16, expected));
}

UTEST(runtime_threads_share_everything) {
  constexpr cl_uint kThreads = 8;
  constexpr cl_uint kRounds = 40;
  cl_program program = program_from_file(kCommonKernels);
  const std::array<Queue, 2> shared{make_queue(), make_queue(kOutOfOrder | CL_QUEUE_PROFILING_ENABLE)};
  std::atomic<cl_uint> callbacks = 0;
  std::function<void(cl_int)> callback = [&](cl_int) { ++callbacks; };

  const auto round = [&](Random& random, cl_command_queue own) {
    const auto any_queue = [&]() -> cl_command_queue {
      return random.below(3) == 0 ? own : shared[random.below(2)];
    };
    const size_t size = 1 + random.below(100);
    const size_t bytes = size * sizeof(cl_uint);
    const cl_uint seed = random.below(1000);
    const Memory first(clCreateBuffer(device().context, 0, bytes, nullptr, Checked()));
    const Memory second(clCreateBuffer(device().context, 0, bytes, nullptr, Checked()));
    const Kernel kernel(program, "step_with");
    kernel.set({first, 7U});
    std::array<Event, 5> chain{user_event()};
    check(clEnqueueFillBuffer(any_queue(), first, &seed, sizeof seed, 0, bytes, 1, &chain[0].get(),
                              chain[1].out()));
    check(clEnqueueNDRangeKernel(any_queue(), kernel, 1, nullptr, &size, nullptr, 1, &chain[1].get(),
                                 chain[2].out()));
    check(clSetEventCallback(chain[2], CL_COMPLETE, call_function, &callback));
    check(clSetUserEventStatus(chain[0], CL_COMPLETE));
    check(clEnqueueCopyBuffer(any_queue(), first, second, 0, 0, bytes, 1, &chain[2].get(), chain[3].out()));
    Words result(size);
    check(clEnqueueReadBuffer(any_queue(), second, random.below(2), 0, bytes, result.data(), 1,
                              &chain[3].get(), chain[4].out()));
    if (random.below(4) == 0) check(clFinish(any_queue()));
    wait_for(chain[4]);
    EXPECT_EQ(result, Words(size, seed * 10 + 7));
  };
  std::vector<std::thread> threads(kThreads);
  for (cl_uint i = 0; i < kThreads; ++i) {
    threads[i] = std::thread([&, i] {
      Random random(i);
      const Queue own = make_queue();
      const Build build = try_build("kernel void k(global int* p) { *p = " + std::to_string(i % 2) + "; }");
      EXPECT_EQ(build.status, CL_SUCCESS);
      for (cl_uint n = 0; n < kRounds; ++n) EXPECT_NO_THROW(round(random, own));
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_TRUE(eventually([&] { return callbacks >= kThreads * kRounds; }));
  EXPECT_EQ(callbacks, kThreads * kRounds);
}

}  // namespace cruller::harness
