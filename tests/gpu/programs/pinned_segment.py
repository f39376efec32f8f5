"""A small tensor keeps a huge segment of PyTorch's cache, and the next request fails."""

import torch
from protocol import fact, torch_reading

MIB, GIB = 1 << 20, 1 << 30

huge = torch.empty(40 * GIB, dtype=torch.uint8, device="cuda")  # site: segment
del huge
kept = torch.empty(16 * MIB, dtype=torch.uint8, device="cuda")
torch.cuda.empty_cache()
torch_reading("emptied")
try:
    torch.empty(45 * GIB, dtype=torch.uint8, device="cuda")  # site: refused
except torch.OutOfMemoryError:
    fact("refused", True)
else:
    fact("refused", False)
torch_reading("end")
