"""Cruller as a new PyOpenCL user meets it, with no build options. It runs under cruller-sim or scripts/run."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
import pytest

HALF = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
TYPES = {"int": np.int32, "uint": np.uint32, "float": np.float32}


@pytest.fixture(scope="module")
def queue():
    return cl.CommandQueue(cl.create_some_context(interactive=False))


@pytest.fixture
def random():
    return np.random.default_rng(1)


def launch(queue, source, items, group, result, *inputs):
    """Runs the kernel `k` and returns it with its first argument, an array like `result`."""
    kernel = cl.Program(queue.context, source).build().k
    arrays = [cl_array.to_device(queue, array) for array in (result, *inputs)]
    kernel(queue, items, group, *(array.data for array in arrays))
    return kernel, arrays[0].get()


def test_names(queue):
    assert queue.device.platform.name == "Cruller"
    assert queue.device.vendor_id == 0x8086
    assert "Intel" in queue.device.name
    assert {"cl_khr_fp16", "cl_khr_subgroups"} <= set(queue.device.extensions.split())


@pytest.mark.parametrize("group, source", [((50,), (49,)), ((6, 7), (4, 5)), ((2, 3, 4), (1, 0, 2))])
def test_broadcast(queue, random, group, source):
    values = random.integers(1 << 30, size=group[::-1], dtype=np.int32)
    text = f"""kernel void k(global int* out, global const int* in) {{
      out[get_local_linear_id()] = work_group_broadcast(in[get_local_linear_id()], {", ".join(map(str, source))});
    }}"""
    _, result = launch(queue, text, group, group, np.zeros_like(values), values)
    assert (result == values[source[::-1]]).all()


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("size", [42, 256])
def test_reduce_in_a_loop(queue, random, name, size):
    values = random.integers(0 if name == "uint" else -999, 999, (4, 3, size)).astype(TYPES[name])
    text = f"""kernel void k(global {name}4* out, global const {name}* in) {{
      for (size_t i = get_global_id(0); i < {values.size}; i += get_global_size(0)) {{
        out[i] = ({name}4)(work_group_reduce_add(in[i]), work_group_reduce_min(in[i]), work_group_reduce_max(in[i]), 0);
      }}
    }}"""
    _, result = launch(queue, text, (3 * size,), (size,), np.zeros((*values.shape, 4), values.dtype), values)
    for lane, operation in enumerate((np.sum, np.min, np.max)):
        assert (result[..., lane] == operation(values, axis=2, keepdims=True)).all()


def test_sub_group_queries(queue):
    text = """kernel void k(global uint4* out) {
      out[get_local_linear_id()] =
          (uint4)(get_max_sub_group_size(), get_num_sub_groups(), get_sub_group_id(), get_sub_group_size());
    }"""
    group = (5, 3, 3)
    kernel, result = launch(queue, text, group, group, np.zeros((45, 4), np.uint32))
    info = cl.kernel_sub_group_info
    size = kernel.get_sub_group_info(queue.device, info.MAX_SUB_GROUP_SIZE_FOR_NDRANGE, group)
    count = kernel.get_sub_group_info(queue.device, info.SUB_GROUP_COUNT_FOR_NDRANGE, group)
    assert count == -(-45 // size)
    assert result.tolist() == [[size, count, i // size, min(size, 45 - i // size * size)] for i in range(45)]


def test_half(queue, random):
    a = random.uniform(300, 9000, (99, 4)).astype(np.float16)
    b = random.uniform(0.1, 1, (99, 4)).astype(np.float16)
    text = """kernel void k(global half4* out, global const half4* a, global const half4* b) {
      size_t i = get_global_id(0);
      out[i] = (half4)(dot(a[i], b[i]), length(a[i]), a[i].x / b[i].y, (half)((float)a[i].z * 0.3f) + b[i].w);
    }"""
    _, result = launch(queue, HALF + text, (99,), None, np.zeros_like(a), a, b)
    a, b = a.astype(float), b.astype(float)
    expected = [(a * b).sum(1), np.linalg.norm(a, axis=1), a[:, 0] / b[:, 1], a[:, 2] * 0.3 + b[:, 3]]
    with np.errstate(over="ignore"):
        np.testing.assert_allclose(result.T, np.array(expected).astype(np.float16), rtol=2**-8)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.int64, np.float32])
def test_array_arithmetic_and_reduction(queue, random, dtype):
    a, b = random.integers(0, 11, (2, 3001)).astype(dtype)
    on_device = cl_array.to_device(queue, a) * cl_array.to_device(queue, b)
    assert (on_device.get() == a * b).all()
    assert cl_array.max(on_device).get() == (a * b).max()


def test_local_memory_and_barrier(queue, random):
    values = random.random((32, 48), np.float32)
    text = """kernel void k(global float* out, global const float* in) {
      local float tile[16][17];
      size_t x = get_local_id(0), y = get_local_id(1);
      tile[y][x] = in[get_global_id(1) * 48 + get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      out[(get_group_id(0) * 16 + y) * 32 + get_group_id(1) * 16 + x] = tile[x][y];
    }"""
    _, result = launch(queue, text, (48, 32), (16, 16), np.zeros((48, 32), np.float32), values)
    assert (result == values.T).all()


def test_write_copy_map_and_read(queue, random):
    values = random.integers(256, size=100_003, dtype=np.uint8)
    first, second = (cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, values.nbytes) for _ in range(2))
    cl.enqueue_copy(queue, first, values)
    cl.enqueue_copy(queue, second, first)
    flags = cl.map_flags.READ | cl.map_flags.WRITE
    mapped, _ = cl.enqueue_map_buffer(queue, second, flags, 0, values.shape, values.dtype)
    assert (mapped == values).all()
    mapped[::2] = values[::2] = 7
    mapped.base.release(queue)
    result = np.empty_like(values)
    cl.enqueue_copy(queue, result, second)
    assert (result == values).all()


def test_a_failed_build_names_the_line(queue):
    with pytest.raises(cl.RuntimeError, match=r"(?s)BUILD_PROGRAM_FAILURE.*:2:.*oops"):
        cl.Program(queue.context, "kernel void k() {\n  oops;\n}").build()
