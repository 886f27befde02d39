"""The worker's end: it runs the functions that it is sent, one at a time, until its parent goes."""

import ctypes
import faulthandler
import gc
import importlib
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import IO, Any

from rvc_verify.errors import InputError
from rvc_verify.workers.protocol import GREETING, MEMORY_LIMIT, Reply, framed, read_frame

PR_SET_PDEATHSIG = 1  # from Linux's prctl.h
LAST_RESORT = 5  # seconds past a job's limit, when a worker that nobody has killed ends itself
MAX_OBJECTS = 2_500_000  # about 250 MB of caches; then a fresh worker takes over


def die_with(parent: int) -> None:
    """Linux kills us when the parent goes, even inside a long call to C, where no handler or thread of ours runs."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(signal.SIGKILL))
        if os.getppid() != parent:  # it went before we asked
            sys.exit()


def limit_memory() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY or soft > MEMORY_LIMIT:
            with suppress(ValueError):  # macOS may refuse
                resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, hard))


def private_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Keep the two pipes for ourselves, so that no `print` or `input`, in Python or in C, can reach them."""
    jobs, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return jobs, replies


def named(name: str) -> Any:
    module, _, attribute = name.partition(":")
    return getattr(importlib.import_module(module), attribute)


def run(job: bytes, send: Callable[[Reply, object], None]) -> bytes:
    """Returns the entries that the job added to the shared table, as a pickle, or nothing if there are none."""
    name, arguments, seconds, table_name, news = pickle.loads(job)
    function, table = named(name), named(table_name) if table_name else {}
    for entries in news:
        table.update(pickle.loads(entries))
    known = set(table)
    send(Reply.STARTED, None)
    # This timer needs no interpreter lock. It ends an orphan on the systems where die_with cannot.
    faulthandler.dump_traceback_later(seconds + LAST_RESORT, exit=True)
    try:
        answer = function(*arguments)
        for value in answer if isinstance(answer, Generator) else [answer]:
            send(Reply.VALUE, value)
    finally:
        faulthandler.cancel_dump_traceback_later()
    added = {key: value for key, value in table.items() if key not in known}
    return pickle.dumps(added) if added else b""


def serve(parent: int) -> None:
    die_with(parent)
    limit_memory()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then stops us
    gc.set_threshold(200_000, 20, 100)  # the caches are large and hold few cycles
    sys.setrecursionlimit(20_000)
    sys.set_int_max_str_digits(0)
    jobs, replies = private_streams()

    def send(reply: Reply, content: object) -> None:
        replies.write(framed((reply, content)))
        replies.flush()

    replies.write(GREETING)
    while job := read_frame(jobs):
        ending: tuple[Reply, object]
        try:
            added = run(job, send)
            ending = Reply.DONE, (sys.getallocatedblocks() > MAX_OBJECTS, added)
        except InputError as error:
            ending = Reply.BAD_INPUT, str(error)
        except MemoryError:
            ending = Reply.OUT_OF_MEMORY, None
        except Exception:
            ending = Reply.CRASHED, traceback.format_exc()
        send(*ending)
