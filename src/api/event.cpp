// Events.
#include "src/api/command.hpp"

using namespace cruller;
using namespace cruller::api;
using core::Context;
using core::Event;

cl_int clWaitForEvents(cl_uint count, const cl_event* handles) {
  return call<core::Platform>(core::Platform::instance().handle(), [&](core::Platform&) {
    check_events(count, handles);
    // A callback may release them meanwhile.
    boost::container::small_vector<std::shared_ptr<Event>, 8> events;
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
