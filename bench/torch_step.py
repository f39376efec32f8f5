"""A training step of a small transformer, as a worker: torch_step.py REQUESTS REPLIES CPU."""

import importlib
import os
import sys
import time
from collections.abc import Callable

torch = importlib.import_module("torch")  # By name, so that the lint needs no PyTorch.

# So small that the host sets the pace: a busy GPU would hide what a profiler costs.
WIDTH, HEADS, LAYERS, BATCH, TOKENS = 256, 8, 6, 8, 128


def make_step() -> Callable[[], None]:
    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(WIDTH, HEADS, batch_first=True, device="cuda")
    model = torch.nn.TransformerEncoder(layer, LAYERS)
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.randn(BATCH, TOKENS, WIDTH, device="cuda")

    def step() -> None:
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
        torch.cuda.synchronize()

    return step


def main() -> None:
    with open(sys.argv[1]) as requests, open(sys.argv[2], "w") as replies:
        if os.environ.get("BENCH_MEMORY_HISTORY"):
            torch.cuda.memory._record_memory_history(max_entries=100_000)
        step = make_step()
        step()  # Autograd's thread starts here, and so is not pinned.
        os.sched_setaffinity(0, {int(sys.argv[3])})
        for request in requests:
            start = time.perf_counter_ns()
            for _ in range(int(request.split()[1])):
                step()
            print(time.perf_counter_ns() - start, file=replies, flush=True)


if __name__ == "__main__":
    main()
