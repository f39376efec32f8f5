"""An all-reduce in an NCCL group of one rank."""

import torch
import torch.distributed as dist
from protocol import torch_reading

device = torch.device("cuda", 0)
dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1, device_id=device)
values = torch.ones(1 << 24, device=device)
dist.all_reduce(values)
assert values.sum().item() == 1 << 24
torch_reading("end")
dist.destroy_process_group()
