// What a driver costs its host, on the loader's first device.
//   host_cost            builds a small kernel, runs it once and checks the result: time the whole process
//   host_cost LAUNCHES   prints the CPU time of one launch: run it under `cruller-sim --no-exec`
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { kItems = 1024, kGroupSize = 64, kLaunchesBetweenWaits = 1000 };

static const char* source =
    "kernel void scale(global uint* out, uint factor) { out[get_global_id(0)] = factor * get_global_id(0); }";

static void check(cl_int status, const char* what) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "host_cost: %s failed with OpenCL error %d\n", what, status);
  exit(EXIT_FAILURE);
}

static void launch(cl_command_queue queue, cl_kernel kernel, cl_uint factor) {
  const size_t items = kItems;
  const size_t group = kGroupSize;
  check(clSetKernelArg(kernel, 1, sizeof factor, &factor), "clSetKernelArg");
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL), "a launch");
}

static double cpu_seconds_for(long launches, cl_command_queue queue, cl_kernel kernel) {
  const clock_t start = clock();
  for (long i = 1; i <= launches; ++i) {
    launch(queue, kernel, i);
    if (i % kLaunchesBetweenWaits == 0 || i == launches) check(clFinish(queue), "clFinish");
  }
  return (double)(clock() - start) / CLOCKS_PER_SEC;
}

int main(int count, char** arguments) {
  char* rest = NULL;
  const long launches = count == 2 ? strtol(arguments[1], &rest, 10) : 0;
  if (count > 1 && (launches <= 0 || *rest)) {
    fputs("usage: host_cost [LAUNCHES]\n", stderr);
    return 2;
  }

  cl_int status;
  cl_platform_id platform;
  cl_device_id device;
  check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  check(status, "clCreateCommandQueueWithProperties");
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  check(status, "clCreateProgramWithSource");
  check(clBuildProgram(program, 1, &device, "", NULL, NULL), "clBuildProgram");
  cl_kernel kernel = clCreateKernel(program, "scale", &status);
  check(status, "clCreateKernel");
  cl_uint results[kItems];
  cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof results, NULL, &status);
  check(status, "clCreateBuffer");
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), (const void*)&buffer), "clSetKernelArg");

  if (launches != 0) {
    cpu_seconds_for(kLaunchesBetweenWaits, queue, kernel);  // The first ones allocate.
    printf("%.3f CPU microseconds a launch\n", cpu_seconds_for(launches, queue, kernel) * 1e6 / launches);
    return EXIT_SUCCESS;
  }
  launch(queue, kernel, 3);
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof results, results, 0, NULL, NULL), "the read");
  for (cl_uint i = 0; i < kItems; ++i) {
    if (results[i] == 3 * i) continue;
    fprintf(stderr, "host_cost: element %u is %u, not %u\n", i, results[i], 3 * i);
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
