"""Holds `plan` against whatever libcuda.so.1 is found, real or simulated, and prints JSON.

    python on_card.py CUMEMTRACE PROFILE CALLS [SEED]

It makes a random trace, reading free memory around each call, and asks `plan` for the same calls.
At a few moments it also tries the largest request that `plan` predicts, and one block more.
"""

import ctypes
import json
import random
import subprocess
import sys
import time

OUT_OF_MEMORY = 2


class Card:
    def __init__(self):
        self.driver = ctypes.CDLL("libcuda.so.1")
        context = ctypes.c_void_p()
        assert self.driver.cuInit(0) == 0
        assert self.driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
        assert self.driver.cuCtxSetCurrent(context) == 0

    def free_bytes(self):
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        assert self.driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
        return free.value

    def alloc(self, size):
        """The pointer, or None if there is no room."""
        pointer = ctypes.c_uint64()
        result = self.driver.cuMemAlloc_v2(ctypes.byref(pointer), ctypes.c_size_t(size))
        assert result in (0, OUT_OF_MEMORY)
        return pointer if result == 0 else None

    def free(self, pointer):
        assert self.driver.cuMemFree_v2(pointer) == 0

    def fits(self, size):
        pointer = self.alloc(size)
        if pointer:
            self.free(pointer)
        return pointer is not None


def random_size(chance):
    """Equal sizes try the choice among equal holes."""
    equal = chance.randint(1, 8) << 17
    small, large = chance.randint(1, 1 << 20), chance.randint(1, 3 << 20)
    return chance.choice([equal, small, large, int(2 ** chance.uniform(0, 23))])


def main(command, profile, calls, seed=None):
    seed = int(seed or time.time())
    chance, card = random.Random(seed), Card()
    first_free = card.free_bytes()
    rows, deltas, live, largest = ["op,id,bytes", "alloc,nothing,0"], [], {}, []

    def plan():
        argv = [command, "plan", "--format=json", "--calls=-", f"--profile={profile}"]
        argv.append(f"--free={first_free}")
        text = "\n".join(rows)
        return json.loads(subprocess.check_output(argv, input=text, text=True))

    def try_largest():
        planned = plan()
        size, block = planned["largest_request_bytes"], planned["profile"]["block_bytes"]
        tried = {"fits": card.fits(size), "byte_more_fits": card.fits(size + 1)}
        largest.append(tried | {"bytes": size, "block_more_fits": card.fits(size + block)})

    try_largest()
    for number in range(int(calls)):
        before = card.free_bytes()
        if live and chance.random() < 0.42 + 0.2 * (len(live) > 400):
            name = chance.choice(list(live))
            card.free(live.pop(name))
            rows.append(f"free,{name},")
        else:
            size = random_size(chance)
            live[number] = card.alloc(size)
            rows.append(f"alloc,{number},{size}")
        deltas.append(before - card.free_bytes())
    planned = [call["delta_bytes"] for call in plan()["calls"][1:]]
    matched = sum(ours == real for ours, real in zip(planned, deltas, strict=True))
    try_largest()

    most = card.free_bytes() * 9 // 10
    assert card.alloc(most)
    rows.append(f"alloc,most,{most}")
    try_largest()
    moved = sum(delta != 0 for delta in deltas)
    print(json.dumps({"seed": seed, "matched": matched, "moved": moved, "largest": largest}))


if __name__ == "__main__":
    main(*sys.argv[1:])
