"""What stands behind the cooperative `Deadline`, for work that never looks at it or that eats memory.

A second thread watches the work and raises an exception inside it. That needs no signal and no fork, so it holds on
every platform and in any thread. It cannot reach into one long native call: for that, a worker process may let
`faulthandler`, whose own thread needs no interpreter, end it.
"""

import faulthandler
import os
import sys
import threading
from collections.abc import Callable
from time import monotonic
from typing import TypeVar

Result = TypeVar("Result")

GRACE = 2.0  # seconds that work has to notice its own deadline, and then again to notice the watchdog
MOST_OBJECTS = 15_000_000  # that one piece of work may add: 1 to 2 GB
ENDED_BY_WATCHDOG = 1  # the exit code that `faulthandler` gives
_TICK, _FOREVER = 0.1, 1e6
_last_words: int | None = None  # set in a process that may be ended: where `faulthandler` writes


class Stopped(BaseException):
    """Not an `Exception`, so that the work cannot swallow it. What the work was building may be half built."""


class TooSlow(Stopped):
    pass


class TooLarge(Stopped):
    pass


def allow_ending_process() -> None:
    global _last_words
    _last_words = os.open(os.devnull, os.O_WRONLY)


def watched(work: Callable[[], Result], seconds: float) -> Result:
    """`work()`, which is stopped if it overstays `seconds` or outgrows its memory."""
    thread, end = threading.get_ident(), monotonic() + seconds + GRACE
    finished, striking = threading.Event(), threading.Lock()

    def watch() -> None:
        objects = 0
        while not finished.wait(_TICK):
            objects = objects or sys.getallocatedblocks()
            if (late := monotonic() > end) or sys.getallocatedblocks() > objects + MOST_OBJECTS:
                import ctypes

                stop = ctypes.py_object(TooSlow if late else TooLarge)
                with striking:
                    if not finished.is_set():
                        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), stop)
                return

    watcher = threading.Thread(target=watch, name="derive watchdog", daemon=True)
    watcher.start()
    if _last_words is not None:
        faulthandler.dump_traceback_later(min(seconds + 2 * GRACE, _FOREVER), file=_last_words, exit=True)
    try:
        return work()
    except MemoryError:
        raise TooLarge from None
    finally:
        if _last_words is not None:
            faulthandler.cancel_dump_traceback_later()
        with striking:
            finished.set()
        watcher.join()  # an exception already on its way lands here at the latest
