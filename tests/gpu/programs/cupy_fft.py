"""Fourier transforms in CuPy, checked against NumPy's."""

import cupy
import numpy as np
from protocol import reading

random = np.random.default_rng(0)
for shape in [(1024, 1024), (300, 1009)]:  # a prime length needs another kind of plan
    signal = random.standard_normal(shape).astype(np.complex64)
    on_device = cupy.asarray(signal)  # site: signal
    spectrum = cupy.fft.fft2(on_device)
    np.testing.assert_allclose(spectrum.get(), np.fft.fft2(signal), rtol=1e-3, atol=0.1)
reading("end", *cupy.cuda.runtime.memGetInfo())
