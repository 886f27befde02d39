"""What passes between the caller and a worker: pickles, each after its length."""

import pickle
from enum import Enum, auto
from typing import IO

GREETING = b"rvc_verify worker\n"  # whatever comes before this was printed while Python started
LENGTH_BYTES = 8
MEMORY_LIMIT = 2 * 2**30  # bytes for one worker


class Reply(Enum):
    """A job is answered by STARTED, any number of VALUEs, and one of the others. Each comes with one object."""

    STARTED = auto()  # the imports are done, and the job's time begins
    VALUE = auto()
    DONE = auto()  # with whether the worker has grown enough to be replaced, and what it added to the shared table
    BAD_INPUT = auto()  # with the message
    OUT_OF_MEMORY = auto()
    CRASHED = auto()  # with the traceback


def framed(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(LENGTH_BYTES) + data


def read_frame(stream: IO[bytes]) -> bytes | None:
    """None once the other end has gone, even in the middle of a message."""
    length = int.from_bytes(header := stream.read(LENGTH_BYTES))
    if len(header) < LENGTH_BYTES:
        return None
    data = stream.read(length)
    return data if len(data) == length else None
