// Images and samplers: their storage, transfers and formats.
#include <bit>
#include <cmath>

#include "utests/runtime/runtime.hpp"

namespace cruller::harness {
namespace {

constexpr const char* kImageKernels = "runtime/images.cl";
constexpr cl_image_format kRgba8{CL_RGBA, CL_UNSIGNED_INT8};

struct Shape {
  const char* name;
  cl_mem_object_type type;
  Triple size;  // As a region counts it.

  [[nodiscard]] cl_image_desc description() const {
    const size_t layers = type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? size[1] : size[2];
    return {type, size[0], size[1], size[2], layers};
  }
};

// Each spans several tiles, and fills none of the last ones.
constexpr Shape kShapes[] = {
    {"image1d", CL_MEM_OBJECT_IMAGE1D, {301, 1, 1}},
    {"image1d_buffer", CL_MEM_OBJECT_IMAGE1D_BUFFER, {301, 1, 1}},
    {"image1d_array", CL_MEM_OBJECT_IMAGE1D_ARRAY, {70, 5, 1}},
    {"image2d", CL_MEM_OBJECT_IMAGE2D, {141, 37, 1}},
    {"image2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY, {35, 13, 4}},
    {"image3d", CL_MEM_OBJECT_IMAGE3D, {35, 37, 3}},
};

Memory make_image(const cl_image_format& format, const cl_image_desc& description, cl_mem_flags flags = 0,
                  void* host = nullptr) {
  return Memory(clCreateImage(device().context, flags, &format, &description, host, Checked()));
}

// An image, and what it should hold.
struct Mirrored {
  Mirrored(const Shape& its_shape, const cl_image_format& format, size_t texel_bytes, Random& random)
      : shape(its_shape),
        texel(texel_bytes),
        bytes(random.values<uint8_t>(shape.size[0] * shape.size[1] * shape.size[2] * texel)),
        storage(bytes) {
    cl_image_desc description = shape.description();
    const bool over_buffer = shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
    if (over_buffer) description.buffer = storage;
    image = make_image(format, description, over_buffer ? 0 : CL_MEM_COPY_HOST_PTR,
                       over_buffer ? nullptr : bytes.data());
  }

  [[nodiscard]] Side side(const Triple& origin) const {
    return {{origin[0] * texel, origin[1], origin[2]},
            {shape.size[0] * texel, shape.size[0] * shape.size[1] * texel}};
  }

  [[nodiscard]] bool is_right() const {
    Bytes actual(bytes.size());
    check(clEnqueueReadImage(device().queue, image, CL_TRUE, Triple{}.data(), shape.size.data(), 0, 0,
                             actual.data(), 0, nullptr, nullptr));
    return actual == bytes;
  }

  Shape shape;
  size_t texel;
  Bytes bytes;
  Buffer<uint8_t> storage;
  Memory image;
};

void test_kernel_access(const Shape& shape) {
  Random random;
  Mirrored subject(shape, kRgba8, 4, random);
  const Range range(shape.size[0], shape.size[1], shape.size[2]);
  const Buffer<cl_uint> texels(subject.bytes.size());
  const Kernel reader(kImageKernels, std::string("read_") + shape.name);
  reader.run(range, {}, {subject.image, texels});
  expect_each(texels.read(), [&](size_t i) { return subject.bytes[i]; });

  // All in one batch, so the last read must not see what the first left in the sampler's cache.
  subject.bytes = random.values<uint8_t>(subject.bytes.size());
  const Buffer fresh(Words(subject.bytes.begin(), subject.bytes.end()));
  const Kernel writer(kImageKernels, std::string("write_") + shape.name);
  writer.set({subject.image, fresh});
  {
    const Gate gate;
    for (const Kernel* kernel : {&reader, &writer, &reader}) kernel->enqueue(range, {});
  }
  expect_each(texels.read(), [&](size_t i) { return subject.bytes[i]; });
  EXPECT_TRUE(subject.is_right());
}

void transfer_randomly(Mirrored& a, Mirrored& b, Random& random, bool held) {
  cl_command_queue queue = device().queue;
  Triple region{};
  std::array<Triple, 4> at{};
  for (size_t axis = 0; axis < 3; ++axis) {
    region[axis] = 1 + random.below(a.shape.size[axis]);
    for (Triple& origin : at) origin[axis] = random.below(a.shape.size[axis] - region[axis] + 1);
  }
  if (random.below(2) == 0) at[0][0] = at[1][0] = at[2][0] = 0;  // Aligned, for the widest moves.
  const Triple box{region[0] * a.texel, region[1], region[2]};
  const Side packed{{}, {box[0], box[0] * box[1]}};
  const Bytes host = random.values<uint8_t>(box[0] * box[1] * box[2]);
  const Buffer<uint8_t> buffer(host.size() + 16);
  const cl_uint color[4] = {9, 9, 9, 9};
  Bytes filled(host.size());
  for (size_t i = 0; i < filled.size(); i += a.texel == 16 ? 4 : 1) filled[i] = 9;
  {
    const Gate gate(held);
    check(clEnqueueWriteImage(queue, a.image, CL_FALSE, at[0].data(), region.data(), 0, 0, host.data(), 0,
                              nullptr, nullptr));
    copy_box(a.bytes.data(), a.side(at[0]), host.data(), packed, box);
    check(clEnqueueFillImage(queue, b.image, color, at[0].data(), region.data(), 0, nullptr, nullptr));
    copy_box(b.bytes.data(), b.side(at[0]), filled.data(), packed, box);
    check(clEnqueueCopyImage(queue, a.image, b.image, at[1].data(), at[2].data(), region.data(), 0, nullptr,
                             nullptr));
    copy_box(b.bytes.data(), b.side(at[2]), a.bytes.data(), a.side(at[1]), box);
    check(clEnqueueCopyImageToBuffer(queue, b.image, buffer, at[1].data(), region.data(), 16, 0, nullptr,
                                     nullptr));
    check(clEnqueueCopyBufferToImage(queue, buffer, a.image, 16, at[2].data(), region.data(), 0, nullptr,
                                     nullptr));
    copy_box(a.bytes.data(), a.side(at[2]), b.bytes.data(), b.side(at[1]), box);
  }
  size_t row = 0;
  size_t slice = 0;
  auto* mapped = static_cast<uint8_t*>(clEnqueueMapImage(queue, b.image, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                                         at[3].data(), region.data(), &row, &slice, 0,
                                                         nullptr, nullptr, Checked()));
  const Side mapping{{}, {a.shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? slice : row, slice}};
  Bytes seen = b.bytes;
  copy_box(seen.data(), b.side(at[3]), mapped, mapping, box);
  EXPECT_TRUE(seen == b.bytes);
  copy_box(mapped, mapping, host.data(), packed, box);
  copy_box(b.bytes.data(), b.side(at[3]), host.data(), packed, box);
  check(clEnqueueUnmapMemObject(queue, b.image, mapped, 0, nullptr, nullptr));
  EXPECT_TRUE(a.is_right());
  EXPECT_TRUE(b.is_right());
}

void test_transfers(const Shape& shape) {
  Random random;
  const std::pair<cl_image_format, size_t> formats[] = {
      {{CL_R, CL_UNSIGNED_INT8}, 1}, {kRgba8, 4}, {{CL_RGBA, CL_UNSIGNED_INT32}, 16}};
  for (const auto& [format, texel] : formats) {
    Mirrored a(shape, format, texel, random);
    Mirrored b(shape, format, texel, random);
    for (int round = 0; round < 6; ++round) transfer_randomly(a, b, random, round % 3 != 0);
  }
}

[[maybe_unused]] const bool kShapeTestsAdded = [] {
  for (const Shape& shape : kShapes) {
    add_test(std::string("runtime_kernel_access_") + shape.name, [&] { test_kernel_access(shape); });
    add_test(std::string("runtime_transfers_") + shape.name, [&] { test_transfers(shape); });
  }
  return true;
}();

std::vector<cl_image_format> supported_formats(cl_mem_flags flags) {
  cl_uint count = 0;
  check(clGetSupportedImageFormats(device().context, flags, CL_MEM_OBJECT_IMAGE2D, 0, nullptr, &count));
  std::vector<cl_image_format> formats(count);
  check(clGetSupportedImageFormats(device().context, flags, CL_MEM_OBJECT_IMAGE2D, count, formats.data(),
                                   nullptr));
  return formats;
}

// Tells the kernels which built-ins a format needs, and has a colour that it can hold.
struct Sample {
  explicit Sample(const cl_image_format& format) : order(format.image_channel_order) {
    const cl_channel_type type = format.image_channel_data_type;
    kind = type >= CL_SIGNED_INT8 && type <= CL_SIGNED_INT32       ? 1
           : type >= CL_UNSIGNED_INT8 && type <= CL_UNSIGNED_INT32 ? 2
                                                                   : 0;
    values = kind == 0   ? std::array{0.2F, 0.4F, 0.6F, 0.8F}
             : kind == 1 ? std::array{-5.F, 6.F, -7.F, 8.F}
                         : std::array{200.F, 6.F, 7.F, 8.F};
    for (size_t i = 0; i < 4; ++i)
      color.s[i] = kind == 0 ? std::bit_cast<cl_uint>(values[i]) : static_cast<cl_int>(values[i]);
    tolerance = type == CL_UNORM_SHORT_565 ? 0.02F : 0.005F;
  }

  void expect_in(cl_mem image) const {
    const Buffer<cl_uint> texels(4 * 6);
    Kernel(kImageKernels, "read_any").run({3, 2}, {}, {image, texels, kind});
    const auto [r, g, b, a] = values;
    const std::map<cl_channel_order, std::array<float, 4>> partial{
        {CL_R, {r, 0, 0, 1}}, {CL_RG, {r, g, 0, 1}},        {CL_RGB, {r, g, b, 1}},
        {CL_A, {0, 0, 0, a}}, {CL_LUMINANCE, {r, r, r, 1}}, {CL_INTENSITY, {r, r, r, r}}};
    const std::array<float, 4> expected = partial.contains(order) ? partial.at(order) : values;
    const Words bits = texels.read();
    for (size_t i = 0; i < bits.size(); ++i) {
      const float actual =
          kind == 0 ? std::bit_cast<float>(bits[i]) : static_cast<float>(static_cast<cl_int>(bits[i]));
      ASSERT_NEAR(actual, expected[i % 4], tolerance) << "channel " << i;
    }
  }

  cl_channel_order order;
  cl_int kind;
  std::array<float, 4> values;
  cl_uint4 color{};
  float tolerance;
};

void for_each_format(cl_mem_flags flags, size_t at_least,
                     const std::function<void(cl_mem, const Sample&)>& test) {
  const std::vector<cl_image_format> formats = supported_formats(flags);
  EXPECT_GE(formats.size(), at_least);
  for (const cl_image_format& format : formats) {
    if (format.image_channel_order == CL_DEPTH) continue;  // Kernels have other types for these.
    SCOPED_TRACE(testing::Message() << std::hex << "order " << format.image_channel_order << ", type "
                                    << format.image_channel_data_type);
    test(make_image(format, {CL_MEM_OBJECT_IMAGE2D, 3, 2}, flags & ~CL_MEM_KERNEL_READ_AND_WRITE),
         Sample(format));
  }
}

void fill(cl_mem image, const void* color) {
  check(clEnqueueFillImage(device().queue, image, color, Triple{}.data(), Triple{3, 2, 1}.data(), 0, nullptr,
                           nullptr));
}

}  // namespace

UTEST(runtime_every_format_fills_and_reads) {
  for_each_format(CL_MEM_READ_ONLY, 37, [](cl_mem image, const Sample& sample) {
    fill(image, &sample.color);
    sample.expect_in(image);
  });
}

UTEST(runtime_every_format_is_written) {
  for_each_format(CL_MEM_READ_WRITE, 37, [](cl_mem image, const Sample& sample) {
    Kernel(kImageKernels, "write_any").run({3, 2}, {}, {image, sample.color, sample.kind});
    sample.expect_in(image);
  });
}

UTEST(runtime_every_format_is_read_and_written) {
  require("__opencl_c_read_write_images");
  const Kernel spread(program_from_source(R"(
    kernel void spread(read_write image2d_t image, int kind) {
      for (int i = 1; i < 6; ++i) {
        const int2 from = (int2)((i - 1) % 3, (i - 1) / 3), to = (int2)(i % 3, i / 3);
        if (kind == 0) write_imagef(image, to, read_imagef(image, from));
        if (kind == 1) write_imagei(image, to, read_imagei(image, from));
        if (kind == 2) write_imageui(image, to, read_imageui(image, from));
        atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
      }
    })",
                                          "-cl-std=CL3.0"),
                      "spread");
  for_each_format(CL_MEM_KERNEL_READ_AND_WRITE, 18, [&](cl_mem image, const Sample& sample) {
    fill(image, std::array<cl_uint, 4>{}.data());
    Kernel(kImageKernels, "write_any").run({1, 1}, {}, {image, sample.color, sample.kind});
    spread.run(1, {}, {image, sample.kind});
    sample.expect_in(image);
  });
}

UTEST(runtime_samplers) {
  std::array<float, 4> row{10, 20, 30, 40};
  const Memory image =
      make_image({CL_R, CL_FLOAT}, {CL_MEM_OBJECT_IMAGE2D, 4, 1}, CL_MEM_COPY_HOST_PTR, row.data());
  struct Case {
    cl_bool normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
    std::vector<float> xs;
    std::vector<float> expected;
  };
  const Case cases[] = {
      {CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, {0.5, 3.5}, {10, 40}},
      {CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, {-0.5, 1.5, 4.5}, {0, 20, 0}},
      {CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, {-3, 9}, {10, 40}},
      {CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, {1, 1.75, 5}, {15, 22.5, 40}},
      {CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, {1.125, -0.125}, {10, 40}},
      {CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, {0, 0.5}, {25, 25}},
      {CL_TRUE, CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_NEAREST, {1.125, -0.375}, {40, 20}},
  };
  for (const Case& test : cases) {
    const cl_sampler_properties properties[] = {CL_SAMPLER_NORMALIZED_COORDS,
                                                test.normalized,
                                                CL_SAMPLER_ADDRESSING_MODE,
                                                test.addressing,
                                                CL_SAMPLER_FILTER_MODE,
                                                test.filter,
                                                0};
    const Handle sampler(clCreateSamplerWithProperties(device().context, properties, Checked()));
    EXPECT_EQ(info<cl_addressing_mode>(clGetSamplerInfo, sampler, CL_SAMPLER_ADDRESSING_MODE),
              test.addressing);
    const Buffer<float> texels(4 * test.xs.size());
    Kernel(kImageKernels, "sample_row")
        .run(test.xs.size(), {}, {image, sampler, Buffer(test.xs), 0.5F, texels});
    // Even the border has an alpha of 1, since the format has none.
    expect_each(texels.read(), [&](size_t i) {
      return i % 4 == 0 ? test.expected[i / 4] : i % 4 == 3 ? 1 : 0;
    });
  }
}

UTEST(runtime_image_shares_a_buffer) {
  require("cl_khr_image2d_from_buffer");
  const size_t pitch = 4 * 8 * device().get<cl_uint>(CL_DEVICE_IMAGE_PITCH_ALIGNMENT);
  const Buffer buffer(Bytes(pitch * 3, 1));
  cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, 5, 3, 1, 1, pitch};
  description.buffer = buffer;
  const Memory image = make_image(kRgba8, description);
  Kernel(kImageKernels, "write_any").run({5, 3}, {}, {image, cl_uint4{{7, 7, 7, 7}}, 2});
  expect_each(buffer.read(), [&](size_t i) { return i % pitch < 20 ? 7 : 1; });
}

UTEST(runtime_image_host_pointers) {
  alignas(4096) static std::array<uint8_t, 4096> memory;
  for (const auto& [start, pitch] : {std::pair<size_t, size_t>{0, 64}, {4, 28}}) {
    memory.fill(1);
    const Memory image =
        make_image(kRgba8, {CL_MEM_OBJECT_IMAGE2D, 5, 3, 1, 1, pitch}, CL_MEM_USE_HOST_PTR, &memory[start]);
    Kernel(kImageKernels, "write_any").run({5, 2}, {}, {image, cl_uint4{{7, 7, 7, 7}}, 2});
    size_t mapped_pitch = 0;
    void* mapped =
        clEnqueueMapImage(device().queue, image, CL_TRUE, CL_MAP_READ, Triple{1, 1, 0}.data(),
                          Triple{4, 2, 1}.data(), &mapped_pitch, nullptr, 0, nullptr, nullptr, Checked());
    EXPECT_EQ(mapped, &memory[start + pitch + 4]);
    EXPECT_EQ(mapped_pitch, pitch);
    EXPECT_EQ(memory[start + pitch + 19], 7);
    EXPECT_EQ(memory[start + pitch + 20], 1);
    EXPECT_EQ(memory[start + 2 * pitch + 4], 1);
    check(clEnqueueUnmapMemObject(device().queue, image, mapped, 0, nullptr, nullptr));
    check(clFinish(device().queue));
  }
}

UTEST(runtime_image_of_another_colour_space) {
  require(device().is_cruller, "sRGB views");
  Bytes gray(4 * 6, 188);
  const Memory plain =
      make_image({CL_RGBA, CL_UNORM_INT8}, {CL_MEM_OBJECT_IMAGE2D, 3, 2}, CL_MEM_COPY_HOST_PTR, gray.data());
  cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, 3, 2};
  description.mem_object = plain;
  const Memory srgb = make_image({CL_sRGBA, CL_UNORM_INT8}, description, CL_MEM_READ_ONLY);
  const std::array results{Buffer<float>(4), Buffer<float>(4)};
  const Kernel reader(kImageKernels, "read_any");
  {
    const Gate gate;
    for (const int i : {0, 1}) {
      reader.set({i == 0 ? plain : srgb, results[i], 0});
      reader.enqueue({1, 1}, {});
    }
  }
  EXPECT_NEAR(results[0].read()[0], 188 / 255.0, 1e-6);
  EXPECT_NEAR(results[1].read()[0], std::pow((188 / 255.0 + 0.055) / 1.055, 2.4), 2e-3);
}

}  // namespace cruller::harness
