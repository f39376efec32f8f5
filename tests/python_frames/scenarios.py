"""Run by each interpreter under test: scenarios.py PROBE_LIBRARY SCENARIO.

The right answers are the interpreter's own, from its frame and code objects.
"""

import ctypes
import os
import sys
import threading
import time

probe = ctypes.CDLL(sys.argv[1])
probe.probe_attach.restype = ctypes.c_bool
probe.probe_stack.restype = ctypes.c_uint64
probe.probe_stack.argtypes = [ctypes.c_char_p, ctypes.c_size_t]
probe.probe_line.argtypes = [ctypes.py_object, ctypes.c_uint32]
CAPACITY = 64
checked = []


def read():
    """The hash, and (file, function, line, is_entry) from the caller outwards."""
    text = ctypes.create_string_buffer(1 << 17)
    digest = probe.probe_stack(text, len(text))
    rows = [line.split("\t") for line in text.value.decode().splitlines()]
    return digest, [(file, name, int(line), entry == "1") for file, name, line, entry in rows[1:]]


def own_stack(frame):
    while frame:
        code = frame.f_code
        file = os.fsencode(code.co_filename).decode(errors="backslashreplace")
        yield file, getattr(code, "co_qualname", code.co_name), frame.f_lineno or 0
        frame = frame.f_back


def check(*_):
    (_, got), want = read(), list(own_stack(sys._getframe()))
    checked.append([row[:3] for row in got] == want[: CAPACITY - 1])
    assert checked[-1], (got, want)


def nested(depth, action):
    return nested(depth - 1, action) if depth else action()


def kinds_of_frame():
    class Thing:
        def __init__(self):
            check()

        def __del__(self):
            check()

        @property
        def value(self):
            return check()

    def generator():
        try:
            yield check()
        finally:
            check()

    def delegating():
        yield from generator()

    async def coroutine():
        check()

    rounds = 200  # enough for the interpreter to specialise the calls
    for _ in range(rounds):
        assert Thing().value is None
        for _ in delegating():
            pass
        next(generator())
        list(coroutine().__await__())
        sorted([1], key=check)
        [check() for _ in "x"]
    nested(200, check)
    assert checked == [True] * (rounds * 10 + 1)


def frames_being_set_up():
    """The collector can run while a frame makes its cells or its generator."""
    import gc

    def with_cells(a, b):
        yield lambda: (a, b)

    gc.callbacks.append(check)
    gc.set_threshold(1)
    kept = [with_cells(1, 2) for _ in range(300)]
    gc.callbacks.clear()
    assert kept and checked and all(checked)


def names():
    class Text(str):
        pass

    for file in ["café.py", "模型.py", "🚀.py", os.fsdecode(b"\xff\xfe.py"), Text("sub.py"), ""]:
        exec(compile("def größe_模型(): check()\ngröße_模型()", file, "exec"), {"check": check})
    scope = {"read": read}
    exec(compile("stack = read()[1]", "模" * 1000, "exec"), scope)
    assert scope["stack"][0][0] == "模" * 341


def every_line_of_a_module():
    import argparse

    with open(argparse.__file__, encoding="utf-8") as file:
        source = file.read() + "\n" * 5000 + "print(1,\n" + "\n" * 300 + "len(''))"
    codes = [compile(source, "module", "exec")]
    for code in codes:
        codes += [item for item in code.co_consts if isinstance(item, type(code))]
        for start, end, line in code.co_lines():
            for offset in (start, end - 2) if end > start else ():
                assert probe.probe_line(code, offset // 2) == (line or 0), (code, offset)
    assert len(codes) > 100


def entries():
    def called_from_c(_):
        stacks.append(nested(0, read)[1])

    stacks = []
    sorted([1], key=called_from_c)
    each_call_is_native = sys.version_info < (3, 11)
    assert [row[3] for row in stacks[0]] == [each_call_is_native, True, each_call_is_native, True]


def hashes():
    def digest(source, file="a.py"):
        scope = {"read": lambda: sorted([1], key=lambda _: found.append(read()[0]))}
        exec(compile(source, file, "exec"), scope)

    found = []
    cases = [("read()",), ("read()",), ("read()", "b.py"), ("\nread()",), ("x = 1; read()",)]
    cases += [("def f(): read()\nf()",), ("def g(): read()\ng()",)]
    for case in cases:
        digest(*case)
    assert found[0] == found[1]
    assert len(set(found)) == len(cases) - 1


def threads():
    workers = [threading.Thread(target=nested, args=(9, check)) for _ in range(8)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert checked == [True] * 8
    assert probe.probe_native_thread() == 0


def main_thread_imports_nothing():
    before = set(sys.modules)
    check()
    time.sleep(0.01)
    assert set(sys.modules) == before


def exit_under_a_daemon_thread():
    def work():
        nested(800, lambda: started.set() or probe.probe_forever())

    started = threading.Event()
    daemon = threading.Thread(target=work, daemon=True)
    daemon.start()
    started.wait()
    time.sleep(0.03)
    probe.probe_stall(ctypes.c_ulong(daemon.ident))


def no_frames():
    assert read() == (0, [])


assert probe.probe_attach()
globals()[sys.argv[2]]()
