"""Child processes for work that holds the GIL, such as parsing many files in Python.

`multiprocessing` is not used: it runs the caller's main script again in each child, and shares the terminal.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, Self

from lexshift.data.base.resources import get_memory_budget, retain_freed_memory
from lexshift.data.base.startup import configure_interpreter

_PROGRESS, _RESULT = range(2)
_CHILD_SCRIPT = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve_calls; serve_calls()"


class WorkerProcesses[Item, Result]:
    """Calls `function(item, report)` in single-threaded child processes, one for each concurrent caller but the first.

    `function` is pickled once for each child. The children are killed when the `with` block ends, and exit by
    themselves if this process dies. None starts under a memory budget, which is checked for one process.
    """

    def __init__(self, function: Callable[[Item, Callable[..., None]], Result], *, is_enabled: bool) -> None:
        self._function = function
        self._is_enabled = is_enabled and get_memory_budget() is None
        self._local_lock = threading.Lock()
        self._processes: list[subprocess.Popen[bytes]] = []
        self._idle_processes = SimpleQueue[subprocess.Popen[bytes]]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            with suppress(OSError), process:
                process.kill()

    @contextmanager
    def delegate_call(self, item: Item, report: Callable[..., object]) -> Iterator[Result | None]:
        """Yield a child's result for `item`, or None if the block must do the work itself.

        That is so for one caller at a time, and after any failure of a child, so that errors are raised here.
        `report` receives the arguments of the child's calls to its own, and may raise to cancel.
        """
        if not self._local_lock.acquire(blocking=False):
            yield self._call_child(item, report) if self._is_enabled else None
            return
        try:
            yield None
        finally:
            self._local_lock.release()

    def _call_child(self, item: Item, report: Callable[..., object]) -> Result | None:
        try:
            process = self._idle_processes.get_nowait()
        except Empty:
            process = None
        try:
            process = process or self._start_process()
            assert process.stdin and process.stdout
            _send_message(process.stdin, item)
            while (message := pickle.load(process.stdout))[0] == _PROGRESS:
                report(*message[1])
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        self._idle_processes.put(process)
        result: Result = message[1]
        return result

    def _start_process(self) -> subprocess.Popen[bytes]:
        thread_limits = dict.fromkeys(("LEXSHIFT_THREADS", "POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _CHILD_SCRIPT, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | thread_limits,
        )
        self._processes.append(process)
        _send_message(process.stdin, self._function)
        return process


def serve_calls() -> None:
    """Answer the parent's calls. Any error, including the end of standard input, ends this process."""
    configure_interpreter()
    retain_freed_memory()
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as output:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that a library's output cannot corrupt a message
        function = pickle.load(sys.stdin.buffer)
        while True:
            item = pickle.load(sys.stdin.buffer)
            result = function(item, lambda *arguments: _send_message(output, (_PROGRESS, arguments)))
            _send_message(output, (_RESULT, result))


def _send_message(stream: Any, message: object) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()
