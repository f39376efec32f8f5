"""A small network under torch.compile, replayed as a CUDA graph."""

import torch
from protocol import torch_reading

torch.manual_seed(0)
model = torch.nn.Sequential(
    torch.nn.Linear(1024, 4096), torch.nn.GELU(), torch.nn.Linear(4096, 1024)
).cuda()
compiled = torch.compile(model, mode="reduce-overhead")
batch = torch.randn(256, 1024, device="cuda")

with torch.no_grad():
    expected = model(batch)
    for _ in range(4):  # it warms up, records, and then replays
        torch.compiler.cudagraph_mark_step_begin()
        result = compiled(batch).clone()
torch.testing.assert_close(result, expected, rtol=1e-2, atol=1e-2)
torch_reading("end")
