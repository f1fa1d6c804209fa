"""Files checked in other processes, so that they run side by side and so that a crash costs one claim.

A worker tells each result as soon as it has it. If it dies, its last word on the claim in hand stands, and another
worker goes on from the next claim. Workers start in whichever way the platform prefers: nothing relies on fork.
"""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe, Process, parent_process
from multiprocessing.connection import wait
from time import monotonic
from typing import Any

from ..report import FileResult
from . import failures, watchdog
from .claims import claim_stages, judge_for, outline
from .files import is_python, open_file
from .settings import Settings
from .steps import spelling

_WORTH_SHARING = 0.5  # seconds: by default, a shorter run has one worker
_MOST_WORKERS = 8  # by default
_CRASHED = 70  # an exit code that cannot be taken for the watchdog's


@dataclass
class _Task:
    path: str
    result: FileResult | None = None
    claims: int = 0  # how many the result will have
    done: bool = False

    @property
    def reached(self) -> int:
        return len(self.result.claims) if self.result else 0

    def hear(self, kind: str, *news: Any) -> None:
        if kind == "opened":
            self.result, self.claims = self.result or news[0], news[1]
        elif kind == "claim" and self.result:
            self.result.claims[news[0] :] = [news[1]]
        else:
            self.done = True

    def lose(self, failure: failures.Failure, began_at: int) -> None:
        """Records that the worker died, having begun at the claim `began_at`."""
        if self.result and self.reached > began_at:
            if self.result.claims[-1].code == failures.PENDING.code:
                self.result.claims[-1] = failure.of_pending(self.result.claims[-1])
            self.done = self.reached >= self.claims
        else:
            self.result = self.result or FileResult(self.path)
            self.result.errors.append(failure.of_file(self.path))
            self.done = True


class _Worker:
    def __init__(self, settings: Settings) -> None:
        self.pipe, far_end = Pipe()
        self.process = Process(target=_serve, args=(far_end, settings))
        self.process.start()
        far_end.close()

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def check_files(
    paths: Sequence[str], settings: Settings, jobs: int | None, progress: Callable[[float], None]
) -> Generator[FileResult, None, None]:
    """The results, in the order of `paths`. `progress` hears how many files are done, counting parts of files."""
    tasks = [_Task(path) for path in paths]
    queue, start, finished = deque(tasks), monotonic(), 0
    idle: list[_Worker] = []
    busy: dict[Any, tuple[_Worker, _Task, int]] = {}  # by pipe
    try:
        for wanted in tasks:
            while not wanted.done:
                allowed = jobs or (
                    min(os.cpu_count() or 1, _MOST_WORKERS) if monotonic() > start + _WORTH_SHARING else 1
                )
                while queue and len(busy) < allowed:
                    worker, task = idle.pop() if idle else _Worker(settings), queue.popleft()
                    busy[worker.pipe] = worker, task, task.reached
                    with suppress(OSError):  # it has died while idle, which the next `recv` finds out
                        worker.pipe.send((task.path, task.reached))
                for pipe in wait(list(busy), timeout=0.1):
                    worker, task, began_at = busy[pipe]
                    try:
                        task.hear(*worker.pipe.recv())
                    except (EOFError, OSError):
                        worker.process.join(1)
                        task.lose(failures.of_exit(worker.process.exitcode), began_at)
                        worker.stop()
                        del busy[pipe]
                        queue.extendleft([] if task.done else [task])
                    else:
                        if task.done:
                            del busy[pipe]
                            if is_python(task.path):  # it has run, and may have changed anything in that process
                                worker.stop()
                            else:
                                idle.append(worker)
                    finished += task.done
                progress(finished + sum(task.reached / (task.claims + 1) for _, task, _ in busy.values()))
            assert wanted.result
            yield wanted.result
    finally:
        for worker in idle + [worker for worker, _, _ in busy.values()]:
            worker.stop()


def _serve(pipe: Any, settings: Settings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which stops its workers
    os.dup2(2, 1)  # what a user's module prints must not get into the report
    sys.stdout = sys.stderr
    watchdog.allow_ending_process()
    threading.Thread(target=_follow_parent, daemon=True).start()
    try:
        while True:
            path, first = pipe.recv()
            for news in _news(path, first, settings):
                pipe.send(news)
    except (EOFError, ConnectionError):  # the parent has gone
        pass
    except BaseException:
        sys.excepthook(*sys.exc_info())
        os._exit(_CRASHED)


def _news(path: str, first: int, settings: Settings) -> Iterator[tuple[Any, ...]]:
    """What `_Task.hear` is told about a file, from its claim `first` on."""
    opened = open_file(path, settings)
    if isinstance(opened, FileResult):
        yield "opened", opened, 0
    else:
        yield "opened", outline(opened), len(opened.claims)
        judge, spell = judge_for(opened, settings), spelling(opened)
        for index, claim in enumerate(opened.claims[first:], first):
            yield from (("claim", index, result) for result in claim_stages(opened, claim, judge, settings, spell))
    yield ("done",)


def _follow_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(0)
