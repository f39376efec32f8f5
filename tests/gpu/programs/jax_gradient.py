"""The gradient of a least-squares loss in JAX, checked against its formula."""

import ctypes

import jax
import numpy as np
from protocol import reading


def read_memory():
    """JAX has no call for this, so ask the driver, in the primary context that JAX uses."""
    cuda = ctypes.CDLL("libcuda.so.1")
    context, free, total = ctypes.c_void_p(), ctypes.c_size_t(), ctypes.c_size_t()
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == 0
    assert cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
    return free.value, total.value


def loss(weights, inputs):
    return (jax.numpy.matmul(inputs, weights, precision="highest") ** 2).sum() / 2


assert jax.default_backend() == "gpu"
weights, inputs = np.random.default_rng(0).standard_normal((2, 512, 512), dtype=np.float32)
gradient = jax.jit(jax.grad(loss))(weights, inputs)
np.testing.assert_allclose(gradient, inputs.T @ inputs @ weights, rtol=1e-3, atol=0.1)
reading("end", *read_memory())
