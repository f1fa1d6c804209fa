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
from contextlib import closing, suppress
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

News = tuple[Any, ...]  # ("opened", outline, number of claims), ("claim", index, result) or ("done",)

_WORTH_SHARING = 0.5  # seconds: by default, a shorter run has one worker
_MOST_WORKERS = 8  # by default
_CRASHED = 70  # an exit code that cannot be taken for the watchdog's


@dataclass
class _Task:
    path: str
    result: FileResult | None = None
    claims: int = 0  # how many the result will have
    first: int = 0  # the claim at which its present worker began
    done: bool = False

    @property
    def reached(self) -> int:
        return len(self.result.claims) if self.result else 0

    def hear(self, news: News) -> None:
        match news:
            case "opened", outlined, claims:
                self.result, self.claims = self.result or outlined, claims
            case "claim", index, claim if self.result:
                self.result.claims[index:] = [claim]
            case _:
                self.done = True

    def lose(self, failure: failures.Failure) -> None:
        """Records that its worker died."""
        if self.result and self.reached > self.first:
            if self.result.claims[-1].code == failures.PENDING.code:
                self.result.claims[-1] = failure.of_pending(self.result.claims[-1])
            self.first, self.done = self.reached, self.reached >= self.claims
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


class _Pool:
    def __init__(self, tasks: list[_Task], settings: Settings) -> None:
        self.queue, self.settings, self.finished = deque(tasks), settings, 0
        self.idle: list[_Worker] = []
        self.busy: dict[_Worker, _Task] = {}

    def hand_out(self, workers: int) -> None:
        while self.queue and len(self.busy) < workers:
            worker = self.idle.pop() if self.idle else _Worker(self.settings)
            task = self.busy[worker] = self.queue.popleft()
            with suppress(OSError):  # it has died while idle, which listening finds out
                worker.pipe.send((task.path, task.first))

    def listen(self) -> None:
        ready = wait([worker.pipe for worker in self.busy], timeout=0.1)
        for worker, task in [(worker, task) for worker, task in self.busy.items() if worker.pipe in ready]:
            try:
                task.hear(worker.pipe.recv())
            except (EOFError, OSError):
                worker.process.join(1)
                task.lose(failures.of_exit(worker.process.exitcode))
                self.release(worker, reusable=False)
            else:
                if task.done:  # a Python file has run, and may have changed anything in its process
                    self.release(worker, reusable=not is_python(task.path))

    def release(self, worker: _Worker, reusable: bool) -> None:
        if (task := self.busy.pop(worker)).done:
            self.finished += 1
        else:
            self.queue.appendleft(task)
        if reusable:
            self.idle.append(worker)
        else:
            worker.stop()

    def close(self) -> None:
        for worker in [*self.idle, *self.busy]:
            worker.stop()


def check_files(
    paths: Sequence[str], settings: Settings, jobs: int | None, progress: Callable[[float], None]
) -> Generator[FileResult, None, None]:
    """The results, in the order of `paths`. `progress` hears how many files are done, counting parts of files."""
    tasks, start = [_Task(path) for path in paths], monotonic()
    cores = min(os.cpu_count() or 1, _MOST_WORKERS)
    with closing(_Pool(tasks, settings)) as pool:
        for wanted in tasks:
            while not (wanted.done and wanted.result):
                pool.hand_out(jobs or (cores if monotonic() > start + _WORTH_SHARING else 1))
                pool.listen()
                progress(pool.finished + sum(task.reached / (task.claims + 1) for task in pool.busy.values()))
            yield wanted.result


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


def _news(path: str, first: int, settings: Settings) -> Iterator[News]:
    """What `_Task.hear` is told about a file, from its claim `first` on."""
    opened = open_file(path, settings)
    if isinstance(opened, FileResult):
        yield "opened", opened, 0
    else:
        yield "opened", outline(opened), len(opened.claims)
        judge, spell = judge_for(opened, settings), spelling(opened)
        for index, claim in enumerate(opened.claims[first:], first):
            yield from (("claim", index, stage()) for stage in claim_stages(opened, claim, judge, settings, spell))
    yield ("done",)


def _follow_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(0)
