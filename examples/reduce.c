// Sums a million numbers with work_group_reduce_add.
//   cc examples/reduce.c -lOpenCL -o reduce && scripts/run ./reduce
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { kCount = 1000000, kGroupSize = 250, kItems = 40 * kGroupSize };

static const char* source =
    "kernel void sum(global const uint* values, uint count, global uint* total) {\n"
    "  uint mine = 0;\n"
    "  for (size_t i = get_global_id(0); i < count; i += get_global_size(0)) mine += values[i];\n"
    "  uint ours = work_group_reduce_add(mine);\n"
    "  if (get_local_id(0) == 0) atomic_add(total, ours);\n"
    "}\n";

static void check(cl_int status, const char* what) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "%s failed with OpenCL error %d\n", what, status);
  exit(EXIT_FAILURE);
}

int main(void) {
  static cl_uint values[kCount];
  cl_uint expected = 0;
  for (int i = 0; i < kCount; ++i) expected += values[i] = i % 1000;

  cl_int status;
  cl_platform_id platform;
  cl_device_id device;
  check(clGetPlatformIDs(1, &platform, NULL), "Finding a platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL), "Finding a GPU");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "Creating a context");
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  check(status, "Creating a queue");

  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  check(status, "Creating the program");
  check(clBuildProgram(program, 1, &device, "-cl-std=CL3.0", NULL, NULL), "Building the program");
  cl_kernel kernel = clCreateKernel(program, "sum", &status);
  check(status, "Creating the kernel");

  cl_uint total = 0;
  const cl_uint count = kCount;
  cl_mem input = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &status);
  check(status, "Creating the input");
  cl_mem output = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof total, &total, &status);
  check(status, "Creating the output");
  check(clSetKernelArg(kernel, 0, sizeof input, &input), "Passing the input");
  check(clSetKernelArg(kernel, 1, sizeof count, &count), "Passing the count");
  check(clSetKernelArg(kernel, 2, sizeof output, &output), "Passing the output");

  const size_t items = kItems, group_size = kGroupSize;
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group_size, 0, NULL, NULL), "The launch");
  check(clEnqueueReadBuffer(queue, output, CL_TRUE, 0, sizeof total, &total, 0, NULL, NULL), "The read");
  printf("The GPU's sum is %u; the CPU's is %u.\n", total, expected);

  clReleaseMemObject(output);
  clReleaseMemObject(input);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return total == expected ? EXIT_SUCCESS : EXIT_FAILURE;
}
