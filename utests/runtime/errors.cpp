// Bad handles and arguments get the specification's code and change nothing.
#include "utests/runtime/runtime.hpp"

namespace cruller::harness {
namespace {

// Other drivers crash on some of these.
void require_cruller() { require(device().is_cruller, "checks of every argument"); }

constexpr cl_image_format kFormat{CL_RGBA, CL_UNORM_INT8};
constexpr cl_event* kNoEvent = nullptr;

}  // namespace

UTEST(runtime_handles_of_the_wrong_type) {
  require_cruller();
  const Buffer<cl_uint> buffer(4);
  void* wrong = buffer.get();
  EXPECT_EQ(clRetainContext(static_cast<cl_context>(wrong)), CL_INVALID_CONTEXT);
  EXPECT_EQ(clFinish(static_cast<cl_command_queue>(wrong)), CL_INVALID_COMMAND_QUEUE);
  EXPECT_EQ(clReleaseProgram(static_cast<cl_program>(wrong)), CL_INVALID_PROGRAM);
  EXPECT_EQ(clReleaseKernel(static_cast<cl_kernel>(wrong)), CL_INVALID_KERNEL);
  EXPECT_EQ(clReleaseEvent(static_cast<cl_event>(wrong)), CL_INVALID_EVENT);
  EXPECT_EQ(clReleaseSampler(static_cast<cl_sampler>(wrong)), CL_INVALID_SAMPLER);
  EXPECT_EQ(clRetainDevice(static_cast<cl_device_id>(wrong)), CL_INVALID_DEVICE);
  EXPECT_EQ(clRetainMemObject(reinterpret_cast<cl_mem>(device().id)), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clGetImageInfo(buffer, CL_IMAGE_WIDTH, 0, nullptr, nullptr), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(device().queue, 1, reinterpret_cast<cl_event*>(&wrong), kNoEvent),
            CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(info<cl_uint>(clGetMemObjectInfo, buffer, CL_MEM_REFERENCE_COUNT), 1);
}

UTEST(runtime_buffer_errors) {
  require_cruller();
  cl_context context = device().context;
  cl_command_queue queue = device().queue;
  Words host(128, 7);
  const auto create = [&](cl_mem_flags flags, size_t size, void* data) {
    return error_of(clCreateBuffer, context, flags, size, data);
  };
  EXPECT_EQ(create(0, 0, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(create(0, SIZE_MAX, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(create(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(create(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, host.data()), CL_INVALID_VALUE);
  EXPECT_EQ(create(CL_MEM_USE_HOST_PTR, 4, nullptr), CL_INVALID_HOST_PTR);
  EXPECT_EQ(create(0, 4, host.data()), CL_INVALID_HOST_PTR);

  const Buffer buffer(host);
  const auto part = [&](size_t origin, size_t size) {
    const cl_buffer_region region{origin, size};
    return error_of(clCreateSubBuffer, buffer.get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  };
  EXPECT_EQ(part(4, 4), CL_MISALIGNED_SUB_BUFFER_OFFSET);
  EXPECT_EQ(part(128, SIZE_MAX - 64), CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, SIZE_MAX, 2, host.data(), 0, nullptr, kNoEvent),
            CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, host.data(), 1, nullptr, kNoEvent),
            CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 15, 16, 0, nullptr, kNoEvent), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(clEnqueueFillBuffer(queue, buffer, "abc", 3, 0, 6, 0, nullptr, kNoEvent), CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueFillBuffer(queue, buffer, "abc", 4, 2, 8, 0, nullptr, kNoEvent), CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueUnmapMemObject(queue, buffer, host.data(), 0, nullptr, kNoEvent), CL_INVALID_VALUE);
  const auto copy_rectangle = [&](const Triple& to, size_t pitch) {
    return clEnqueueCopyBufferRect(queue, buffer, buffer, Triple{}.data(), to.data(), Triple{8, 4, 1}.data(),
                                   pitch, 0, pitch, 0, 0, nullptr, kNoEvent);
  };
  EXPECT_EQ(copy_rectangle({8, 0, 0}, 16), CL_SUCCESS);  // The rows interleave.
  EXPECT_EQ(copy_rectangle({12, 0, 0}, 16), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy_rectangle({0, SIZE_MAX / 16 + 1, 0}, 16), CL_INVALID_VALUE);
  EXPECT_EQ(copy_rectangle({0, 8, 0}, 4), CL_INVALID_VALUE);
  EXPECT_EQ(buffer.read(), host);

  const Memory hidden(clCreateBuffer(context, CL_MEM_HOST_WRITE_ONLY, 4, nullptr, Checked()));
  EXPECT_EQ(clEnqueueReadBuffer(queue, hidden, CL_TRUE, 0, 4, host.data(), 0, nullptr, kNoEvent),
            CL_INVALID_OPERATION);
  EXPECT_EQ(
      error_of(clEnqueueMapBuffer, queue, hidden.get(), CL_TRUE, CL_MAP_READ, 0, 4, 0, nullptr, kNoEvent),
      CL_INVALID_OPERATION);
  EXPECT_EQ(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0), nullptr);
  EXPECT_EQ(error_of(clCreatePipe, context, 0, 0, 4, nullptr), CL_INVALID_PIPE_SIZE);
}

UTEST(runtime_image_errors) {
  require_cruller();
  cl_context context = device().context;
  const auto create = [&](cl_image_format format, cl_image_desc description, cl_mem_flags flags = 0,
                          void* host = nullptr) {
    return error_of(clCreateImage, context, flags, &format, &description, host);
  };
  Words host(64);
  EXPECT_EQ(create({CL_RGB, CL_FLOAT}, {CL_MEM_OBJECT_IMAGE2D, 4, 4}), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  EXPECT_EQ(create({CL_ARGB, CL_SIGNED_INT8}, {CL_MEM_OBJECT_IMAGE2D, 4, 4}), CL_IMAGE_FORMAT_NOT_SUPPORTED);
  EXPECT_EQ(create(kFormat, {CL_MEM_OBJECT_BUFFER, 4, 4}), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(create(kFormat, {CL_MEM_OBJECT_IMAGE2D, 4, 0}), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(create(kFormat, {CL_MEM_OBJECT_IMAGE2D, SIZE_MAX, 4}), CL_INVALID_IMAGE_SIZE);
  EXPECT_EQ(create(kFormat, {CL_MEM_OBJECT_IMAGE3D, 16384, 16384, 2048}), CL_INVALID_IMAGE_SIZE);
  EXPECT_EQ(create(kFormat, {CL_MEM_OBJECT_IMAGE1D_BUFFER, 4}), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(create(kFormat, {CL_MEM_OBJECT_IMAGE2D, 4, 4, 1, 1, 12}, CL_MEM_COPY_HOST_PTR, host.data()),
            CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(
      create(kFormat, {CL_MEM_OBJECT_IMAGE2D, 4, 4, 1, 1, SIZE_MAX - 3}, CL_MEM_COPY_HOST_PTR, host.data()),
      CL_INVALID_IMAGE_DESCRIPTOR);

  const Memory image(clCreateImage2D(context, 0, &kFormat, 4, 4, 0, nullptr, Checked()));
  const cl_image_format other_format{CL_R, CL_FLOAT};
  const Memory other(clCreateImage3D(context, 0, &other_format, 4, 4, 2, 0, 0, nullptr, Checked()));
  const auto copy = [&](cl_mem to, const Triple& origin, const Triple& region) {
    return clEnqueueCopyImage(device().queue, image, to, Triple{}.data(), origin.data(), region.data(), 0,
                              nullptr, kNoEvent);
  };
  EXPECT_EQ(copy(other, {}, {1, 1, 1}), CL_IMAGE_FORMAT_MISMATCH);
  EXPECT_EQ(copy(image, {1, 1, 0}, {2, 2, 1}), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy(image, {3, 0, 0}, {2, 2, 1}), CL_INVALID_VALUE);
  EXPECT_EQ(copy(image, {2, 0, 1}, {2, 2, 1}), CL_INVALID_VALUE);
  EXPECT_EQ(copy(image, {2, 0, 0}, {2, 0, 1}), CL_INVALID_VALUE);
  EXPECT_EQ(error_of(clCreateSampler, context, CL_FALSE, CL_FILTER_LINEAR, CL_FILTER_LINEAR),
            CL_INVALID_VALUE);
}

UTEST(runtime_kernel_errors) {
  require_cruller();
  const Buffer values(Words(8, 5));
  const Kernel kernel(kCommonKernels, "step_with");
  const auto launch = [&](const Range& global, const Range& local, const Range& offset = {}) {
    return clEnqueueNDRangeKernel(device().queue, kernel, global.dimensions, offset.data(), global.data(),
                                  local.data(), 0, nullptr, kNoEvent);
  };
  const cl_ulong wide = 1;
  EXPECT_EQ(error_of(clCreateKernel, program_from_file(kCommonKernels), "absent"), CL_INVALID_KERNEL_NAME);
  EXPECT_EQ(launch(8, {}), CL_INVALID_KERNEL_ARGS);
  EXPECT_EQ(clSetKernelArg(kernel, 2, 4, &wide), CL_INVALID_ARG_INDEX);
  EXPECT_EQ(clSetKernelArg(kernel, 1, 8, &wide), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(clSetKernelArg(kernel, 1, 4, nullptr), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(clSetKernelArg(kernel, 0, sizeof(void*), &device().id), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clSetKernelArgSVMPointer(kernel, 0, &wide), device().get<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES)
                                                            ? CL_INVALID_ARG_VALUE
                                                            : CL_INVALID_OPERATION);
  kernel.set({Buffer<cl_uint>(8), 1U});
  EXPECT_EQ(launch(8, {}), CL_INVALID_KERNEL_ARGS) << "the buffer has been released";
  kernel.set({values});
  EXPECT_EQ(launch({}, {}), CL_INVALID_WORK_DIMENSION);
  EXPECT_EQ(launch(8, 3), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch(8, 0), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch({32, 32}, {32, 32}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch(512, 512), CL_INVALID_WORK_ITEM_SIZE);
  EXPECT_EQ(launch(8, {}, (SIZE_MAX >> (64 - device().get<cl_uint>(CL_DEVICE_ADDRESS_BITS))) - 3),
            CL_INVALID_GLOBAL_OFFSET);
  EXPECT_EQ(launch({SIZE_MAX, SIZE_MAX}, {}), CL_INVALID_GLOBAL_WORK_SIZE);
  EXPECT_EQ(values.read(), Words(8, 5));

  const Kernel areas(kCommonKernels, "local_areas");
  areas.set({values, Local{SIZE_MAX}, Local{48}});
  EXPECT_EQ(clEnqueueTask(device().queue, areas, 0, nullptr, kNoEvent), CL_OUT_OF_RESOURCES);
}

UTEST(runtime_errors_reach_the_context_callback) {
  require_cruller();
  std::string message;
  const auto keep = [](const char* text, const void*, size_t, void* place) {
    *static_cast<std::string*>(place) = text;
  };
  const Handle context(clCreateContext(nullptr, 1, &device().id, keep, &message, Checked()));
  const Queue queue(clCreateCommandQueue(context, device().id, 0, Checked()));
  const Event foreign = user_event();
  EXPECT_EQ(clEnqueueBarrierWithWaitList(queue, 1, &foreign.get(), kNoEvent), CL_INVALID_CONTEXT);
  EXPECT_EQ(message, "clEnqueueBarrierWithWaitList: an event belongs to another context (error -34)");
  EXPECT_EQ(clSetUserEventStatus(foreign, CL_RUNNING), CL_INVALID_VALUE);
  check(clSetUserEventStatus(foreign, CL_COMPLETE));
  EXPECT_EQ(clSetUserEventStatus(foreign, CL_COMPLETE), CL_INVALID_OPERATION);
}

UTEST(runtime_absent_features_are_refused) {
  require_cruller();
  cl_context context = device().context;
  const cl_queue_properties on_device[] = {CL_QUEUE_PROPERTIES,
                                           CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  const cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  EXPECT_EQ(error_of(clCreateCommandQueueWithProperties, context, device().id, on_device),
            CL_INVALID_QUEUE_PROPERTIES);
  EXPECT_EQ(error_of(clCreateProgramWithBuiltInKernels, context, 1, &device().id, "any"), CL_INVALID_VALUE);
  EXPECT_EQ(clCreateSubDevices(device().id, equally, 0, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clSetDefaultDeviceCommandQueue(context, device().id, device().queue), CL_INVALID_OPERATION);
  EXPECT_EQ(clEnqueueNativeKernel(
                device().queue, [](void*) {}, nullptr, 0, 0, nullptr, nullptr, 0, nullptr, kNoEvent),
            CL_INVALID_OPERATION);
}

}  // namespace cruller::harness
