"""Runs a named function in a worker process, which is kept between jobs and killed if it overruns.

Workers are plain subprocesses, not multiprocessing's, so the caller's script is never imported again. Each thread that
calls at the same time gets a worker of its own.
"""

import atexit
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import Any

from rvc_verify.errors import InputError
from rvc_verify.workers.protocol import GREETING, MEMORY_LIMIT, Reply, framed, read_frame

STARTUP = 60  # seconds for Python and the imports, which are not charged to the job
GRACE = 1.2  # seconds beyond the limit, for the answer to arrive
LAST_WORDS = 200  # characters of a dead worker's last line
SETTINGS = {"OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}  # SymPy's answers vary with the hash seed
# The worker loads this very copy of the package. The caller's folders come last, so that none hides a library.
START = """\
import importlib.machinery, importlib.util, sys
parent, home, *folders = sys.argv[1:]
sys.path += [folder for folder in folders if folder not in sys.path]
spec = importlib.machinery.PathFinder.find_spec("rvc_verify", [home])
sys.modules["rvc_verify"] = package = importlib.util.module_from_spec(spec)
spec.loader.exec_module(package)
from rvc_verify.workers.process import serve
serve(int(parent))
"""
HOME = Path(__file__).absolute().parents[2]


class Stopped(Exception):
    """The job did not finish. The message is a clause for the user, such as "the worker process died: ..."."""


class TimedOut(Stopped):
    pass


class OutOfMemory(Stopped):
    pass


class Died(Stopped):
    """The process ended, and not because we stopped it at a limit."""


class Crashed(RuntimeError):
    """The function raised an exception, which is a fault of ours. The message is its traceback."""


class Worker:
    numbers = count()

    def __init__(self) -> None:
        self.number, self.owner, self.last_line = next(self.numbers), os.getpid(), ""
        self.replies: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        started: Future[subprocess.Popen[bytes]] = Future()
        threading.Thread(target=self.attend, args=[started], daemon=True).start()
        self.process = started.result()
        self.overhearing = threading.Thread(target=self.overhear, daemon=True)
        self.overhearing.start()

    def attend(self, started: "Future[subprocess.Popen[bytes]]") -> None:
        """Start the process and collect its replies.

        Linux ends the worker with the *thread* that started it, so that must be this one, which lasts as long.
        """
        command = [sys.executable, "-P", "-c", START, str(self.owner), str(HOME), *map(os.path.abspath, sys.path)]
        pipe = subprocess.PIPE
        try:
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=os.environ | SETTINGS)
        except OSError as error:
            started.set_exception(Died(f"the worker process could not start: {error.strerror}"))
            return
        started.set_result(process)
        assert process.stdout
        with process.stdout as output:
            if any(line.endswith(GREETING) for line in output):
                while reply := read_frame(output):
                    self.replies.put(reply)
        self.replies.put(None)
        process.wait()  # else our leaving would kill a worker that is exiting, and hide its own status

    def overhear(self) -> None:
        assert self.process.stderr
        with self.process.stderr as output:
            for line in output:
                self.last_line = line.decode(errors="replace").strip()[:LAST_WORDS] or self.last_line

    def send(self, job: bytes) -> None:
        assert self.process.stdin
        self.last_line = ""
        with suppress(OSError):  # it has died, as the next reply will show
            self.process.stdin.write(job)
            self.process.stdin.flush()

    def cause_of_death(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(GRACE)
        self.stop()
        self.overhearing.join(GRACE)
        status = self.process.returncode
        names = {-known.value: known.name for known in signal.Signals}
        how = f"it was killed by {names.get(status, f'signal {-status}')}" if status < 0 else f"exit status {status}"
        return f"the worker process died: {how}" + (f", after printing {self.last_line!r}" if self.last_line else "")

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        assert self.process.stdin
        with suppress(OSError):  # part of a job may be left unsent
            self.process.stdin.close()


class SharedTable:
    """A dict "module:name" of which each worker has a copy. What a job adds to one reaches the others with their next.

    Entries must never change, and none may be needed: a worker does not hear of a job that is still under way.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.additions: list[tuple[int, bytes]] = []  # pickles, each after the number of the worker that made it
        self.heard: dict[int, int] = {}  # of how many of those, for each worker

    def news_for(self, worker: Worker) -> list[bytes]:
        start = self.heard.get(worker.number, 0)
        recent = self.additions[start:]
        self.heard[worker.number] = start + len(recent)
        return [entries for author, entries in recent if author != worker.number]

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """By this thread's jobs."""
        token = shared.set(self)
        try:
            yield
        finally:
            shared.reset(token)


idle: list[Worker] = []
busy: set[Worker] = set()
lock = threading.Lock()
watching: ContextVar[tuple[type[Stopped], list[Stopped]] | None] = ContextVar("watching", default=None)
shared: ContextVar[SharedTable | None] = ContextVar("shared", default=None)


@contextmanager
def deaths(kind: type[Stopped] = Died) -> Iterator[list[Stopped]]:
    """Collects this thread's jobs that ended in this way, also those that the caller in between got over."""
    found: list[Stopped] = []
    token = watching.set((kind, found))
    try:
        yield found
    finally:
        watching.reset(token)


@contextmanager
def hired() -> Iterator[Worker]:
    """A worker for one job. If the job goes wrong, or is abandoned, the worker is not trusted with another."""
    try:
        with lock:
            idle[:] = [worker for worker in idle if worker.owner == os.getpid() and worker.process.poll() is None]
            worker = idle.pop() if idle else Worker()
            busy.add(worker)
        try:
            yield worker
        except InputError:
            release(worker)
            raise
        except BaseException:
            dismiss(worker)
            raise
    except Stopped as error:
        if (watch := watching.get()) and isinstance(error, watch[0]):
            watch[1].append(error)
        raise


def release(worker: Worker) -> None:
    with lock:
        busy.discard(worker)
        idle.append(worker)


def dismiss(worker: Worker) -> None:
    with lock:
        busy.discard(worker)
    worker.stop()


def stream(function: str, *arguments: object, timeout: float) -> Iterator[Any]:
    """The values that the generator "module:name" yields, as they come. Raises as `call` does, after those values."""
    table = shared.get() or SharedTable("")
    with hired() as worker:
        deadline, overrun = time.monotonic() + STARTUP, f"the worker process did not start within {STARTUP} s"
        worker.send(framed((function, arguments, timeout, table.name, table.news_for(worker))))
        while True:
            try:
                frame = worker.replies.get(timeout=max(0, deadline - time.monotonic()))
            except queue.Empty:
                raise TimedOut(overrun) from None
            if frame is None:
                raise Died(worker.cause_of_death())
            match pickle.loads(frame):
                case Reply.STARTED, _:
                    deadline = time.monotonic() + timeout + GRACE
                    overrun = f"one calculation outgrew the limit of {timeout:g} s, and was stopped"
                case Reply.VALUE, value:
                    yield value
                case Reply.DONE, (overgrown, added):
                    if added:
                        table.additions.append((worker.number, added))
                    break
                case Reply.BAD_INPUT, message:
                    raise InputError(message)
                case Reply.OUT_OF_MEMORY, _:
                    raise OutOfMemory(f"one calculation outgrew the limit of {MEMORY_LIMIT >> 30} GB, and was stopped")
                case _, trace:
                    raise Crashed(trace)
    if overgrown:
        dismiss(worker)
    else:
        release(worker)


def call(function: str, *arguments: object, timeout: float) -> Any:
    """What the function "module:name" returns. Arguments and value travel as pickles.

    Raises TimedOut, OutOfMemory or Died, which are all Stopped; the function's own InputError; or Crashed.

    >>> call("math:gcd", 12, 18, timeout=5)
    6
    """
    (value,) = stream(function, *arguments, timeout=timeout)
    return value


def sentence(error: Stopped) -> str:
    clause = str(error)
    return f"{clause[0].upper()}{clause[1:]}."


@atexit.register
def stop_all() -> None:
    for worker in (*idle, *busy):
        if worker.owner == os.getpid():
            worker.stop()
