// Queues, markers and barriers.
#include "src/api/command.hpp"

using namespace cruller;
using namespace cruller::api;
using core::Context;
using core::Order;
using core::Queue;

namespace {

constexpr cl_command_queue_properties kHostFlags =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

cl_command_queue make_queue(Context& context, cl_device_id device, cl_command_queue_properties flags,
                            std::vector<cl_queue_properties> properties) {
  core::Device::from(device);
  require((flags & ~kHostFlags) == 0, CL_INVALID_VALUE, "the queue's flags are unknown");
  const auto queue = std::make_shared<Queue>();
  queue->context = context.shared_from_this();
  queue->properties = std::move(properties);
  queue->flags = flags;
  return queue->retain();
}

}  // namespace

cl_command_queue clCreateCommandQueue(cl_context handle, cl_device_id device,
                                      cl_command_queue_properties flags, cl_int* error) {
  return create<Context>(handle, error,
                         [&](Context& context) { return make_queue(context, device, flags, {}); });
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context handle, cl_device_id device,
                                                    const cl_queue_properties* list, cl_int* error) {
  return create<Context>(handle, error, [&](Context& context) {
    cl_command_queue_properties flags = 0;
    bool has_size = false;
    auto properties = read_properties(list, CL_INVALID_VALUE, [&](auto name, auto value) {
      require(name == CL_QUEUE_PROPERTIES || name == CL_QUEUE_SIZE, CL_INVALID_VALUE,
              "a queue property is unknown");
      if (name == CL_QUEUE_PROPERTIES) flags = value;
      has_size |= name == CL_QUEUE_SIZE;
    });
    constexpr cl_command_queue_properties kOnDevice =
        CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    require((flags & kOnDevice) != kOnDevice, CL_INVALID_QUEUE_PROPERTIES, "device queues are not supported");
    require(!has_size, CL_INVALID_VALUE, "only a device queue has a size");
    return make_queue(context, device, flags, std::move(properties));
  });
}

cl_int clRetainCommandQueue(cl_command_queue handle) { return retain<Queue>(handle); }

cl_int clReleaseCommandQueue(cl_command_queue handle) {
  return call<Queue>(handle, [](Queue& queue) {
    // Bindings retain and release a queue around every call, which must not cut each batch short.
    if (queue.references() == 1) queue.context->scheduler->flush();
    queue.release();
  });
}

cl_int clGetCommandQueueInfo(cl_command_queue handle, cl_command_queue_info name, size_t capacity,
                             void* value, size_t* size) {
  return call<Queue>(handle, [&](Queue& queue) {
    const Answer answer{capacity, value, size};
    switch (name) {
      case CL_QUEUE_CONTEXT: return answer.as<cl_context>(queue.context->handle());
      case CL_QUEUE_DEVICE: return answer.as<cl_device_id>(queue.context->device.handle());
      case CL_QUEUE_REFERENCE_COUNT: return answer.as<cl_uint>(queue.references());
      case CL_QUEUE_PROPERTIES: return answer.as<cl_command_queue_properties>(queue.flags);
      case CL_QUEUE_PROPERTIES_ARRAY: return answer.list(queue.properties);
      case CL_QUEUE_DEVICE_DEFAULT: return answer.as<cl_command_queue>(nullptr);
      case CL_QUEUE_SIZE: fail(CL_INVALID_COMMAND_QUEUE, "only a device queue has a size");
      default: Answer::unknown();
    }
  });
}

cl_int clSetCommandQueueProperty(cl_command_queue handle, cl_command_queue_properties flags, cl_bool enable,
                                 cl_command_queue_properties* old_flags) {
  return call<Queue>(handle, [&](Queue& queue) {
    require((flags & ~kHostFlags) == 0, CL_INVALID_VALUE, "the queue's flags are unknown");
    if (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) queue.context->scheduler->finish(queue);
    const cl_command_queue_properties before =
        enable ? queue.flags.fetch_or(flags) : queue.flags.fetch_and(~flags);
    if (old_flags) *old_flags = before;
  });
}

cl_int clFlush(cl_command_queue handle) {
  return call<Queue>(handle, [](Queue& queue) { queue.context->scheduler->flush(); });
}

cl_int clFinish(cl_command_queue handle) {
  const std::shared_ptr<Queue> kept = Queue::hold(handle);
  return call<Queue>(handle, [](Queue& queue) {
    queue.context->scheduler->finish(queue);
    queue.report_failure();
  });
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue handle, cl_uint count, const cl_event* wait_list,
                                   cl_event* event) {
  return enqueue(handle, CL_COMMAND_MARKER, {count, wait_list, event},
                 [&](Command& command) { command.run_ordered(count == 0 ? Order::AfterAll : Order::Free); });
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue handle, cl_uint count, const cl_event* wait_list,
                                    cl_event* event) {
  return enqueue(handle, CL_COMMAND_BARRIER, {count, wait_list, event}, [&](Command& command) {
    command.run_ordered(count == 0 ? Order::Barrier : Order::BeforeAll);
  });
}

cl_int clEnqueueMarker(cl_command_queue handle, cl_event* event) {
  return enqueue(handle, CL_COMMAND_MARKER, {.result = event}, [&](Command& command) {
    require(event, CL_INVALID_VALUE, "there is no room for the event");
    command.run_ordered(Order::AfterAll);
  });
}

cl_int clEnqueueBarrier(cl_command_queue handle) {
  return clEnqueueBarrierWithWaitList(handle, 0, nullptr, nullptr);
}

cl_int clEnqueueWaitForEvents(cl_command_queue handle, cl_uint count, const cl_event* events) {
  return call<Queue>(handle, [&](Queue& queue) {
    check_events(count, events);
    Command(queue, CL_COMMAND_BARRIER, {count, events}).run_ordered(Order::BeforeAll);
  });
}
