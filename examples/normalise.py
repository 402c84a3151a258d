"""Scales each row of a matrix to the range 0 to 1, one work-group to a row.

scripts/run python3 examples/normalise.py
"""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

SOURCE = """
kernel void normalise(global float* matrix) {
  float value = matrix[get_global_id(0)];
  float low = work_group_reduce_min(value), high = work_group_reduce_max(value);
  matrix[get_global_id(0)] = (value - low) / (high - low);
}
"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
matrix = np.random.default_rng(1).normal(size=(100, 50)).astype(np.float32)

on_gpu = cl_array.to_device(queue, matrix)
cl.Program(context, SOURCE).build().normalise(queue, (matrix.size,), (matrix.shape[1],), on_gpu.data)

expected = (matrix - matrix.min(axis=1, keepdims=True)) / np.ptp(matrix, axis=1, keepdims=True)
np.testing.assert_allclose(on_gpu.get(), expected, atol=1e-6)
print(f"{context.devices[0].name} agrees with NumPy on {len(matrix)} rows.")
