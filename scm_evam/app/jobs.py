"""Long work, which runs in a thread so that the page can show its progress and cancel it."""

import asyncio
import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from shiny import reactive

from scm_evam.engine.machine import Cancelled, watched
from scm_evam.model.errors import InputError, Message

Step = Callable[[], Any]


@dataclass(frozen=True, eq=False)
class State:
    """While a job runs again, `value` is still that of its last run, and `is_stale`."""

    value: Any = None
    problem: Message | None = None
    is_running: bool = False
    is_stale: bool = False
    is_cancelled: bool = False


class Job:
    """Only the latest run counts. `title` says what it is doing, and `progress` how far it is."""

    def __init__(self, title: str) -> None:
        self.title, self.state = title, reactive.Value(State())
        self.progress: tuple[str, int, int | None] = ("", 0, None)
        self._steps: tuple[Step, ...] = ()
        self._stopped = threading.Event()
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, *steps: Step) -> None:
        """Each step's result is the job's value until that of the next has come."""
        self.stop()
        self._steps, self._stopped, self.progress = steps, threading.Event(), ("", 0, None)
        with reactive.isolate():
            self.state.set(State(self.state().value, is_running=True, is_stale=True))
        task = asyncio.create_task(self._run(steps, self._stopped))
        self._tasks.add(task)  # asyncio would let it be collected.
        task.add_done_callback(self._tasks.discard)

    def restart(self) -> None:
        self.start(*self._steps)

    def stop(self) -> None:
        self._stopped.set()

    def clear(self, is_cancelled: bool = False) -> None:
        self.stop()
        self.state.set(State(is_cancelled=is_cancelled))

    async def _run(self, steps: tuple[Step, ...], stopped: threading.Event) -> None:
        for step in steps:
            state = await asyncio.to_thread(self._attempt, step, stopped)
            async with reactive.lock():
                if stopped.is_set():
                    return
                goes_on = state.problem is None and step is not steps[-1]
                self.state.set(replace(state, is_running=goes_on))
                await reactive.flush()
            if not goes_on:
                return

    def _attempt(self, step: Step, stopped: threading.Event) -> State:
        def watch(what: str, done: int, total: int | None) -> None:
            if stopped.is_set():
                raise Cancelled
            self.progress = what, done, total

        try:
            with watched(watch):
                return State(step())
        except Cancelled:
            return State()
        except InputError as error:
            return State(problem=error.message)
        except MemoryError:
            return State(problem=Message("this needs more memory than is free; use fewer genes"))
        except Exception as error:  # The page must live on, whatever a file leads to.
            if not stopped.is_set():
                logging.getLogger("uvicorn.error").exception(self.title)
            return State(
                problem=Message(f"scm-evam has failed, through no fault of yours: {error!r}")
            )
