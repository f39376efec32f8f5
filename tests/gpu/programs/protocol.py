"""Prints what a program saw, in the lines that tests/cases/outcome.py reads."""


def fact(name, value):
    print("fact", name, int(value), flush=True)


def reading(name, free, total):
    print("used", name, total - free, flush=True)


def torch_reading(name):
    import torch

    torch.cuda.synchronize()
    fact(f"{name}_allocated", torch.cuda.memory_allocated())
    fact(f"{name}_reserved", torch.cuda.memory_reserved())
    reading(name, *torch.cuda.mem_get_info())
