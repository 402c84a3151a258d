// Queues, events, markers and barriers.
#include "src/api/command.hpp"

using namespace cruller;
using namespace cruller::api;
using core::Context;
using core::Event;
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

void check_events(cl_uint count, const cl_event* events) {
  require(count != 0 && events, CL_INVALID_VALUE, "the list of events is empty");
  for (cl_event event : std::span(events, count)) Event::from(event);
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
  return enqueue(handle, CL_COMMAND_MARKER, {count, wait_list, event}, [&](Command& command) {
    command.run({}, false, count == 0 ? Order::AfterAll : Order::Free);
  });
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue handle, cl_uint count, const cl_event* wait_list,
                                    cl_event* event) {
  return enqueue(handle, CL_COMMAND_BARRIER, {count, wait_list, event}, [&](Command& command) {
    command.run({}, false, count == 0 ? Order::Barrier : Order::BeforeAll);
  });
}

cl_int clEnqueueMarker(cl_command_queue handle, cl_event* event) {
  return enqueue(handle, CL_COMMAND_MARKER, {.result = event}, [&](Command& command) {
    require(event, CL_INVALID_VALUE, "there is no room for the event");
    command.run({}, false, Order::AfterAll);
  });
}

cl_int clEnqueueBarrier(cl_command_queue handle) {
  return clEnqueueBarrierWithWaitList(handle, 0, nullptr, nullptr);
}

cl_int clEnqueueWaitForEvents(cl_command_queue handle, cl_uint count, const cl_event* events) {
  return call<Queue>(handle, [&](Queue& queue) {
    check_events(count, events);
    Command(queue, CL_COMMAND_BARRIER, {count, events}).run({}, false, Order::BeforeAll);
  });
}

cl_int clWaitForEvents(cl_uint count, const cl_event* handles) {
  return call<core::Platform>(core::Platform::instance().handle(), [&](core::Platform&) {
    check_events(count, handles);
    boost::container::small_vector<std::shared_ptr<Event>, 8>
        events;  // A callback may release them meanwhile.
    for (cl_event handle : std::span(handles, count)) {
      events.push_back(Event::hold(handle));
      require(events.back()->context == events.front()->context, CL_INVALID_CONTEXT,
              "the events belong to different contexts");
    }
    bool succeeded = true;
    for (const std::shared_ptr<Event>& event : events) {
      event->context->scheduler->wait(*event);
      succeeded &= event->status == CL_COMPLETE;
    }
    require(succeeded, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "a command failed");
  });
}

cl_event clCreateUserEvent(cl_context handle, cl_int* error) {
  return create<Context>(handle, error, [](Context& context) {
    return Event::create(context, nullptr, CL_COMMAND_USER)->retain();
  });
}

cl_int clSetUserEventStatus(cl_event handle, cl_int status) {
  return call<Event>(handle, [&](Event& event) {
    require(!event.queue, CL_INVALID_EVENT, "the event is not a user event");
    require(status <= CL_COMPLETE, CL_INVALID_VALUE, "the status must be CL_COMPLETE or negative");
    require(event.context->scheduler->resolve(event, status), CL_INVALID_OPERATION,
            "the event's status has been set before");
  });
}

cl_int clSetEventCallback(cl_event handle, cl_int status,
                          void(CL_CALLBACK* callback)(cl_event, cl_int, void*), void* user_data) {
  return call<Event>(handle, [&](Event& event) {
    require(callback, CL_INVALID_VALUE, "the callback is null");
    require(status >= CL_COMPLETE && status <= CL_SUBMITTED, CL_INVALID_VALUE,
            "no callback can have that status");
    event.context->scheduler->add_callback(event, {status, callback, user_data});
  });
}

cl_int clRetainEvent(cl_event handle) { return retain<Event>(handle); }

cl_int clReleaseEvent(cl_event handle) { return release<Event>(handle); }

cl_int clGetEventInfo(cl_event handle, cl_event_info name, size_t capacity, void* value, size_t* size) {
  return call<Event>(handle, [&](Event& event) {
    const Answer answer{capacity, value, size};
    switch (name) {
      case CL_EVENT_COMMAND_QUEUE: return answer.as<cl_command_queue>(event.queue.get());
      case CL_EVENT_CONTEXT: return answer.as<cl_context>(event.context->handle());
      case CL_EVENT_COMMAND_TYPE: return answer.as<cl_command_type>(event.type);
      case CL_EVENT_REFERENCE_COUNT: return answer.as<cl_uint>(event.references());
      case CL_EVENT_COMMAND_EXECUTION_STATUS:
        if (!event.finished()) event.context->scheduler->poll();
        return answer.as<cl_int>(event.status);
      default: Answer::unknown();
    }
  });
}

cl_int clGetEventProfilingInfo(cl_event handle, cl_profiling_info name, size_t capacity, void* value,
                               size_t* size) {
  return call<Event>(handle, [&](Event& event) {
    require(event.profiled, CL_PROFILING_INFO_NOT_AVAILABLE, "the command's queue does not profile");
    require(event.status == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE, "the command has not completed");
    const Answer answer{capacity, value, size};
    switch (name) {
      case CL_PROFILING_COMMAND_QUEUED: return answer.as<cl_ulong>(event.times.queued);
      case CL_PROFILING_COMMAND_SUBMIT: return answer.as<cl_ulong>(event.times.submitted);
      case CL_PROFILING_COMMAND_START: return answer.as<cl_ulong>(event.times.started);
      case CL_PROFILING_COMMAND_END:
      case CL_PROFILING_COMMAND_COMPLETE: return answer.as<cl_ulong>(event.times.ended);
      default: Answer::unknown();
    }
  });
}
