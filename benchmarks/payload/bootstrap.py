"""Stands for Lambda's runtime: `bootstrap.py MODULE` answers each line of stdin with its cost.

It runs on the bundle alone. The first answer's CPU time includes importing the handler.
"""

import json
import os
import sys
import time
from importlib import import_module


class Context:
    function_name = os.environ["AWS_LAMBDA_FUNCTION_NAME"]
    invoked_function_arn = f"arn:aws:lambda:eu-central-1:123456789012:function:{function_name}"
    memory_limit_in_mb = 1769
    aws_request_id = "bench"

    def get_remaining_time_in_millis(self) -> int:
        return 600_000


def peak_mib() -> float:
    # Not getrusage: its peak is inherited from the parent process.
    with open("/proc/self/status") as status:  # noqa: PTH123 (pathlib is the handler's to import)
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024


def main() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        event = json.loads(line)
        started = time.process_time()
        reply = import_module(sys.argv[1]).handler(event, Context())
        cpu_ms = (time.process_time() - started) * 1000
        print(json.dumps([reply, cpu_ms, peak_mib()]), file=answers, flush=True)


main()
