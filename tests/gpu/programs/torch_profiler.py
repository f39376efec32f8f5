"""Counts the GPU events that torch.profiler records."""

import torch
from protocol import fact, torch_reading
from torch.profiler import ProfilerActivity, profile

with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]) as recording:
    values = torch.ones(1 << 20, device="cuda")
    for _ in range(10):
        values += 1
    torch.cuda.synchronize()
on_gpu = [event for event in recording.events() if event.device_type.name == "CUDA"]
fact("gpu_events", len(on_gpu))
torch_reading("end")
