"""A served sandbox as the loopback stub of the processes that are measured."""

import resource
import shlex
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Container
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import TypeVar
from unittest.mock import patch
from urllib.parse import urlsplit

from spotlight_sandbox.server.serving import Server

T = TypeVar("T")

_MAX_COMMAND_SECONDS = 900


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    # To Stripe, AWS, R2 and our own API together.
    requests: int = 0


def while_serving(server: Server, action: Callable[[], T]) -> T:
    """The sandbox belongs to this thread, so `action` waits for its process in another."""
    controls = urlsplit(server.variables["SPOTLIGHT_SANDBOX_URL"])

    def wake_the_server(_: object) -> None:
        with socket.create_connection((controls.hostname, controls.port or 0)) as connection:
            connection.sendall(b"GET /clock HTTP/1.0\r\n\r\n")

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(action)
        running.add_done_callback(wake_the_server)
        server.serve(running.done)
    return running.result()


def time_command(*words: str, runs: int = 1, exit_codes: Container[int] = (0,)) -> Timing:
    """Medians for `spotlight WORDS`. The CPU time is the command's own, not the sandbox's."""
    command = [str(Path(sys.executable).with_name("spotlight")), *words]
    seconds, cpu_seconds = [], []
    for _ in range(runs):
        started, cpu_before = time.perf_counter(), _children_cpu_seconds()
        finished = subprocess.run(command, capture_output=True, timeout=_MAX_COMMAND_SECONDS)
        seconds.append(time.perf_counter() - started)
        cpu_seconds.append(_children_cpu_seconds() - cpu_before)
        assert finished.returncode in exit_codes, (finished.stdout[-2000:], finished.stderr)
        assert b"Traceback" not in finished.stderr, finished.stderr
    return Timing(median(seconds), median(cpu_seconds))


def time_command_on(
    server: Server, *words: str, runs: int = 1, exit_codes: Container[int] = (0,)
) -> Timing:
    box = server.box
    with (
        tempfile.NamedTemporaryFile("w", suffix=".env") as file,
        patch.object(box, "serve_stripe", wraps=box.serve_stripe) as to_stripe,
        patch.object(box, "serve_aws", wraps=box.serve_aws) as to_aws,
        patch.object(box, "http", wraps=box.http) as to_api,
    ):
        file.writelines(f"{k}={shlex.quote(v)}\n" for k, v in server.variables.items())
        file.flush()
        words = (*words, "--env-file", file.name)
        run = partial(time_command, *words, runs=runs, exit_codes=exit_codes)
        timing = while_serving(server, run)
    requests = sum(each.call_count for each in (to_stripe, to_aws, to_api))
    return replace(timing, requests=requests // runs)


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
