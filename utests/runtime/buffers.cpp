// Buffers and pipes.
#include <numeric>

#include "utests/runtime/runtime.hpp"

namespace cruller::harness {
namespace {

Memory sub_buffer(cl_mem parent, size_t origin, size_t size, cl_mem_flags flags = 0) {
  const cl_buffer_region region{origin, size};
  return Memory(clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, Checked()));
}

template <class T>
T* map(cl_mem buffer, cl_map_flags flags, size_t offset, size_t bytes) {
  return static_cast<T*>(clEnqueueMapBuffer(device().queue, buffer, CL_TRUE, flags, offset, bytes, 0, nullptr,
                                            nullptr, Checked()));
}

void unmap(cl_mem buffer, void* pointer) {
  check(clEnqueueUnmapMemObject(device().queue, buffer, pointer, 0, nullptr, nullptr));
}

Side random_side(Random& random, const Triple& box, size_t unit) {
  const size_t row = box[0] + unit * random.below(4);
  return {{unit * random.below(3), random.below(3), random.below(2)},
          {row, row * (box[1] + random.below(3))}};
}

}  // namespace

UTEST(runtime_buffer_copies_and_fills) {
  Random random;
  constexpr size_t kSize = 8192;
  Bytes expected = random.values<uint8_t>(kSize);
  const Bytes source_bytes = random.values<uint8_t>(kSize);
  const Buffer source(source_bytes);
  const Buffer buffer(expected);
  for (int round = 0; round < 96; ++round) {
    {
      const Gate gate(round % 2 == 0);
      const size_t unit = size_t{1} << round / 2 % 8;
      const size_t to = unit * random.below(2048 / unit);
      const size_t from = unit * random.below(2048 / unit);
      const size_t size = 1 + random.below(5000);
      check(clEnqueueCopyBuffer(device().queue, source, buffer, from, to, size, 0, nullptr, nullptr));
      std::copy_n(&source_bytes[from], size, &expected[to]);

      const Bytes pattern = random.values<uint8_t>(unit);
      const size_t filled = unit * (1 + random.below(1024 / unit));
      check(clEnqueueFillBuffer(device().queue, buffer, pattern.data(), unit, from, filled, 0, nullptr,
                                nullptr));
      for (size_t i = 0; i < filled; ++i) expected[from + i] = pattern[i % unit];
    }
    ASSERT_TRUE(buffer.read() == expected) << "round " << round;
  }
}

UTEST(runtime_buffer_rectangles) {
  Random random;
  constexpr size_t kSize = 32768;
  Bytes expected = random.values<uint8_t>(kSize);
  const Bytes source_bytes = random.values<uint8_t>(kSize);
  const Buffer source(source_bytes);
  const Buffer buffer(expected);
  for (int round = 0; round < 36; ++round) {
    const size_t unit = std::array{1, 4, 16}[round % 3];
    const Triple box{unit * (1 + random.below(12)), 1 + random.below(9), 1 + random.below(3)};
    const Side a = random_side(random, box, unit);
    const Side b = random_side(random, box, unit);
    Bytes read(kSize);
    Bytes expected_read(kSize);
    {
      const Gate gate(round % 2 == 0);
      check(clEnqueueWriteBufferRect(device().queue, buffer, CL_FALSE, b.origin.data(), a.origin.data(),
                                     box.data(), b.pitches[0], b.pitches[1], a.pitches[0], a.pitches[1],
                                     source_bytes.data(), 0, nullptr, nullptr));
      copy_box(expected.data(), b, source_bytes.data(), a, box);
      check(clEnqueueCopyBufferRect(device().queue, source, buffer, b.origin.data(), a.origin.data(),
                                    box.data(), b.pitches[0], b.pitches[1], a.pitches[0], a.pitches[1], 0,
                                    nullptr, nullptr));
      copy_box(expected.data(), a, source_bytes.data(), b, box);
      check(clEnqueueReadBufferRect(device().queue, buffer, CL_FALSE, b.origin.data(), a.origin.data(),
                                    box.data(), b.pitches[0], b.pitches[1], a.pitches[0], a.pitches[1],
                                    read.data(), 0, nullptr, nullptr));
      copy_box(expected_read.data(), a, expected.data(), b, box);
    }
    ASSERT_TRUE(buffer.read() == expected) << "round " << round;
    ASSERT_TRUE(read == expected_read) << "round " << round;
  }
}

UTEST(runtime_buffer_large_transfers) {
  constexpr size_t kWords = 300'001;
  const Words words = Random().values<cl_uint>(kWords);
  const Buffer<cl_uint> first(kWords);
  const Buffer<cl_uint> second(kWords);
  const cl_uint pattern = 0x01020304;
  check(clEnqueueWriteBuffer(device().queue, first, CL_FALSE, 0, first.bytes(), words.data(), 0, nullptr,
                             nullptr));
  check(clEnqueueCopyBuffer(device().queue, first, second, 0, 0, first.bytes(), 0, nullptr, nullptr));
  check(clEnqueueFillBuffer(device().queue, first, &pattern, sizeof pattern, 0, first.bytes(), 0, nullptr,
                            nullptr));
  check(clEnqueueMigrateMemObjects(device().queue, 1, &second.get(), CL_MIGRATE_MEM_OBJECT_HOST, 0, nullptr,
                                   nullptr));
  EXPECT_TRUE(second.read() == words);
  EXPECT_TRUE(first.read() == Words(kWords, pattern));
}

UTEST(runtime_buffer_host_pointers) {
  struct alignas(4096) Pages {
    std::array<cl_uint, 4096> words;
  };
  const auto pages = std::make_unique<Pages>();
  const Kernel kernel(kCommonKernels, "step_with");
  for (const auto& [first, count] : {std::pair<size_t, size_t>{0, 1024}, {16, 2048}, {1, 1000}, {32, 7}}) {
    pages->words.fill(1);
    cl_uint* host = &pages->words[first];
    const size_t bytes = count * sizeof(cl_uint);
    const Memory buffer(clCreateBuffer(device().context, CL_MEM_USE_HOST_PTR, bytes, host, Checked()));
    kernel.run(count, {}, {buffer, 2U});
    if (device().is_cruller && (first | count) % 16 == 0) {
      EXPECT_EQ(host[0], 12) << "an aligned pointer must be used in place";
    }

    auto* mapped = map<cl_uint>(buffer, CL_MAP_READ | CL_MAP_WRITE, 4, bytes - 4);
    ASSERT_EQ(mapped, host + 1);
    EXPECT_EQ(info<cl_uint>(clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 1);
    EXPECT_EQ(mapped[count - 2], 12);
    mapped[0] = 5;
    unmap(buffer, mapped);
    kernel.run(count, {}, {buffer, 3U});
    unmap(buffer, map<cl_uint>(buffer, CL_MAP_READ, 0, bytes));
    check(clFinish(device().queue));
    expect_each(Words(pages->words.begin(), pages->words.end()), [&](size_t i) {
      return i < first || i >= first + count ? 1 : i == first + 1 ? 53 : 123;
    });
  }
}

UTEST(runtime_buffer_over_read_only_memory) {
  alignas(4096) static constexpr std::array<cl_uint, 1024> kConstants{7, 8, 9};
  const Memory source(clCreateBuffer(device().context, CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY,
                                     sizeof kConstants, const_cast<cl_uint*>(kConstants.data()), Checked()));
  const Buffer<cl_uint> copy(3);
  Kernel(kCommonKernels, "copy_words").run(3, {}, {copy, source});
  EXPECT_EQ(copy.read(), (Words{7, 8, 9}));
}

UTEST(runtime_sub_buffers) {
  const size_t step_bytes = device().get<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
  const size_t words = step_bytes / sizeof(cl_uint);
  Words start(4 * words);
  std::iota(start.begin(), start.end(), 0);
  const Buffer parent(start);
  const Memory low = sub_buffer(parent, step_bytes, step_bytes, CL_MEM_READ_ONLY);
  const Memory high = sub_buffer(parent, 3 * step_bytes, step_bytes);
  EXPECT_EQ(info<cl_mem>(clGetMemObjectInfo, high, CL_MEM_ASSOCIATED_MEMOBJECT), parent.get());
  EXPECT_EQ(info<size_t>(clGetMemObjectInfo, high, CL_MEM_OFFSET), 3 * step_bytes);
  Kernel(kCommonKernels, "copy_words").run(words, {}, {high, low});
  auto* mapped = map<cl_uint>(high, CL_MAP_WRITE_INVALIDATE_REGION, 0, 4);
  *mapped = 999;
  unmap(high, mapped);
  expect_each(parent.read(), [&](size_t i) {
    return i < 3 * words ? i : i == 3 * words ? 999 : i - 2 * words;
  });
}

UTEST(runtime_destructor_callbacks_run_latest_first) {
  static std::atomic<int> order;
  order = 0;
  const auto append = [](cl_mem, void* digit) { order = order * 10 + *static_cast<int*>(digit); };
  std::array digits{1, 2, 3};
  Memory child;
  {
    const Buffer<cl_uint> parent(64);
    child = sub_buffer(parent, 0, 16);
    check(clSetMemObjectDestructorCallback(parent, append, &digits[0]));
    check(clSetMemObjectDestructorCallback(parent, append, &digits[1]));
    check(clSetMemObjectDestructorCallback(child, append, &digits[2]));
  }
  EXPECT_EQ(order, 0);
  child = {};
  EXPECT_TRUE(eventually([] { return order > 100; }));
  EXPECT_EQ(order, 321);
}

// Only the pages that it touches are ever allocated on the virtual GPU.
UTEST(runtime_buffer_over_2_gib) {
  constexpr size_t kWords = (size_t{1} << 29) + 4096;
  constexpr size_t kTail = (kWords - 64) * sizeof(cl_uint);
  require(device().get<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) >= kWords * sizeof(cl_uint),
          "a buffer above 2 GiB");
  const Memory buffer(clCreateBuffer(device().context, 0, kWords * sizeof(cl_uint), nullptr, Checked()));
  const Kernel kernel(kCommonKernels, "step_with");
  kernel.set({buffer, 6U});
  {
    const Gate gate;
    const cl_uint five = 5;
    check(clEnqueueFillBuffer(device().queue, buffer, &five, sizeof five, kTail, 256, 0, nullptr, nullptr));
    kernel.enqueue(64, {}, kWords - 64);
    check(clEnqueueCopyBuffer(device().queue, buffer, buffer, kTail, 0, 256, 0, nullptr, nullptr));
  }
  Words result(64);
  check(clEnqueueReadBuffer(device().queue, buffer, CL_TRUE, 0, 256, result.data(), 0, nullptr, nullptr));
  EXPECT_EQ(result, Words(64, 56));
}

UTEST(runtime_pipe) {
  require("__opencl_c_pipes");
  cl_program program = program_from_source(R"(
    kernel void produce(write_only pipe uint packets, global uint* refused) {
      const uint value = get_global_id(0);
      if (write_pipe(packets, &value) != 0) atomic_inc(refused);
    }
    kernel void consume(read_only pipe uint packets, global uint* counts) {
      uint value;
      if (read_pipe(packets, &value) == 0) atomic_inc(counts + value);
    })",
                                           "-cl-std=CL3.0");
  const Memory pipe(clCreatePipe(device().context, 0, sizeof(cl_uint), 100, nullptr, Checked()));
  EXPECT_EQ(info<cl_uint>(clGetPipeInfo, pipe, CL_PIPE_PACKET_SIZE), sizeof(cl_uint));
  EXPECT_EQ(info<cl_uint>(clGetPipeInfo, pipe, CL_PIPE_MAX_PACKETS), 100);
  const Buffer refused(Words{0});
  const Buffer counts(Words(70, 0));
  for (int lap = 0; lap < 3; ++lap) {
    Kernel(program, "produce").run(70, {}, {pipe, refused});
    Kernel(program, "consume").run(80, {}, {pipe, counts});
  }
  EXPECT_EQ(counts.read(), Words(70, 3));
  Kernel(program, "produce").run(128, {}, {pipe, refused});
  EXPECT_EQ(refused.read()[0], 28);
}

}  // namespace cruller::harness
