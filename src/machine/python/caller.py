"""Calls a user's function for parsearch. `evaluator.rs` is the other end, and describes the messages."""

from __future__ import annotations

import faulthandler
import inspect
import json
import os
import select
import signal
import socket
import struct
import sys
import traceback
import types
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

JSON, SOURCE, BYTE_ROWS, WIDE_ROWS, VALUES, ERROR = range(6)
HEADER = struct.Struct("=QQ")


class StillRunning(BaseException):
    """Raised in the user's function when its time is up, to learn where it is."""


class BadFunction(Exception):
    """The function is missing, or what it returns is of no use."""


class Instance(dict[str, Any]):
    """The facts of an instance. They differ from domain to domain."""

    def __missing__(self, key: str) -> NoReturn:
        raise KeyError(f"{key}; in this domain, instance has {', '.join(self)}")


def receive(link: socket.socket) -> tuple[int, bytearray]:
    def exactly(length: int) -> bytearray:
        whole = bytearray(length)
        rest = memoryview(whole)
        while rest:
            count = link.recv_into(rest)
            if count == 0:
                raise ConnectionAbortedError
            rest = rest[count:]
        return whole

    kind, length = HEADER.unpack(exactly(HEADER.size))
    return kind, exactly(length)


def send(link: socket.socket, kind: int, content: bytes) -> None:
    link.sendall(HEADER.pack(kind, len(content)) + content)


def start_guard(link: socket.socket) -> None:
    """A second process ends this one and its children once parsearch is gone. A hung call would block a thread."""
    if os.fork() == 0:
        hang_up = select.poll()
        hang_up.register(link, select.POLLHUP)
        hang_up.poll()
        os.killpg(0, signal.SIGKILL)


def load(source: bytes, path: str, name: str) -> Callable[..., Any]:
    """Runs the very text that parsearch has hashed, as a module that can import its neighbours."""
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    module = sys.modules["evaluator"] = types.ModuleType("evaluator")
    module.__file__ = os.path.abspath(path)
    exec(compile(source, path, "exec", dont_inherit=True), module.__dict__)
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", None) == "evaluator"]
        raise BadFunction(f"the file defines no function {name}; it defines {', '.join(own) or 'none'}")
    return function


def takes_instance(function: Callable[..., Any]) -> bool:
    # A compiled function may have no signature.
    try:
        signature = inspect.signature(function)
        # A decorator's wrapper may take other parameters than the function within it.
        outermost = inspect.signature(function, follow_wrapped=False)
    except (TypeError, ValueError):
        return False
    keywords = {"instance": None} if "instance" in {*signature.parameters, *outermost.parameters} else {}
    try:
        outermost.bind(None, **keywords)
    except TypeError as error:
        raise BadFunction(f"it must take the states, and may take a parameter called instance: {error}") from None
    return bool(keywords)


def serve(link: socket.socket) -> None:
    import numpy as np

    request = json.loads(receive(link)[1])
    sys.argv = request["arguments"]
    function = load(bytes(receive(link)[1]), sys.argv[0], request["function"])
    send(link, JSON, json.dumps(takes_instance(function)).encode())
    if takes_instance(function):
        instance = json.loads(receive(link)[1])
        lists = instance["rows"] | instance["tables"]
        arrays = {name: np.array(cells, dtype=np.int64) for name, cells in lists.items()}
        function = partial(function, instance=Instance(instance["plain"] | arrays))
    while True:
        try:
            kind, content = receive(link)
        except ConnectionAbortedError:
            return
        cells = np.frombuffer(content, dtype=np.uint8 if kind == BYTE_ROWS else np.int64)
        states = cells.astype(np.int64, copy=False).reshape(-1, request["width"])
        count, returned = len(states), function(states)
        if returned is None:
            raise BadFunction("it returned None, and must return one number for each row")
        values = np.asarray(returned, dtype=np.float64)
        # A network's output is often a column, and squeezing one of a single row leaves no dimension.
        if values.size != count or values.shape not in [(count,), (count, 1), ()]:
            raise BadFunction(
                f"it returned the shape {values.shape}, and must return ({count},), a number for each row"
            )
        send(link, VALUES, values.tobytes())


def describe(error: BaseException) -> str:
    """One line, with the last place in the user's file."""
    if isinstance(error, BadFunction):
        return str(error)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == sys.argv[0]]
    place = f"line {frames[-1].lineno}, in {frames[-1].name}" if frames else ""
    if isinstance(error, StillRunning):
        return f"it was at {place}" if place else ""
    # The first frames are this file's, and would only puzzle the user.
    trace = error.__traceback__
    while trace and trace.tb_frame.f_globals is globals():
        trace = trace.tb_next
    traceback.print_exception(type(error), error, trace)
    return (f"{place}: " if place else "") + f"{type(error).__name__}: {error}"


def interrupt(_signal: int, _frame: object) -> NoReturn:
    raise StillRunning


def main() -> None:
    # The link leaves standard input, where the user's code could read it.
    link = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    start_guard(link)
    faulthandler.enable()
    signal.signal(signal.SIGUSR1, interrupt)
    try:
        serve(link)
    except BaseException as error:
        send(link, ERROR, describe(error).encode(errors="backslashreplace"))


if __name__ == "__main__":
    main()
