"""moto's ASL interpreter, moved onto the scheduler and made as strict as AWS.

Everything here reaches into moto's private modules, which is why its version is pinned.
"""

import logging
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from importlib.util import find_spec, module_from_spec
from typing import Any

from spotlight_sandbox.runtime import patching
from spotlight_sandbox.runtime.moto_shims import SHIMMED_GLOBALS, SHIMS, hosts

PACKAGE = "moto.stepfunctions.parser"
_STATE = "asl.component.state."
_CHOICE = _STATE + "choice.comparison."
_ERRORS = "asl.component.common.error_name."
_WAIT = _STATE + "wait.wait_function."
_CALLBACK = _STATE + "exec.state_task.service.state_task_service_callback:StateTaskServiceCallback"
_COMPONENT = "asl.component.eval_component:EvalComponent"
_NEVER_CAUGHT = ("States.Runtime", "States.DataLimitExceeded")

# The interpreter would turn the loss of one of these into a failed execution, or not notice it.
_REQUIRED = (
    f"{_CALLBACK}._is_integration_pattern",
    f"{_CHOICE}variable:NoSuchVariable",
    f"{_COMPONENT}._eval_body",
    f"{_COMPONENT}._field_name",
    f"{_WAIT}timestamp:Timestamp._from_timestamp_string",
    "asl.eval.program_state:ProgramEnded",
    "asl.eval.program_state:ProgramTimedOut",
    "backend.execution_worker:ExecutionWorker._execution_logic",
)


def resolve(target: str) -> Any:
    """A target inside the interpreter's package."""
    return patching.resolve(f"{PACKAGE}.{target}")


@contextmanager
def patched() -> Iterator[None]:
    logger = logging.getLogger(PACKAGE)
    level = logger.level
    with patching.patched(_patches(), [f"{PACKAGE}.{target}" for target in _REQUIRED]):
        logger.setLevel(logging.CRITICAL)
        try:
            yield
        finally:
            logger.setLevel(level)


@cache
def _patches() -> patching.Patches:
    """Built once, so that parsed definitions and paths serve every sandbox in the process."""
    _import_batch_task_quickly()
    shims = {
        f"{module}:{name}": SHIMS[name]
        for module, names in SHIMMED_GLOBALS.items()
        for name in names
    }
    parser = "asl.parse.asl_parser:AmazonStateLanguageParser.parse"
    parse = resolve(parser)
    path_parsers = ("asl.utils.json_path:parse", "asl.component.common.path.result_path:parse")
    wrappers: dict[str, Callable[[Any, Any, Any], object]] = {
        "asl.component.program.program:Program._eval_body": _begin,
        f"{_STATE}state:CommonStateField._eval_body": _enter_state,
        f"{_CALLBACK}._evaluate_with_timeout": _attempt_with_new_token,
        f"{_ERRORS}error_equals_decl:ErrorEqualsDecl._eval_body": _match_error,
        f"{_WAIT}timestamp:Timestamp._get_wait_seconds": _seconds_until,
    }
    patches = {
        **shims,
        **{target: _wrap(resolve(target), wrapper) for target, wrapper in wrappers.items()},
        f"{_CHOICE}comparison_variable:ComparisonVariable._eval_body": _compare,
        f"{_WAIT}wait_function:WaitFunction._wait_interval": _wait,
        # The rest only saves time.
        parser: staticmethod(cache(lambda definition: (parse(definition)[0], None))),
        **{target: cache(resolve(target)) for target in path_parsers},
        f"{_COMPONENT}.heap_key": property(id),
        f"{_COMPONENT}.eval": _evaluate,
    }
    return {f"{PACKAGE}.{target}": replacement for target, replacement in patches.items()}


def _import_batch_task_quickly() -> None:
    """It takes one enum from `moto.batch`, whose `__init__` imports EC2, which takes a second."""
    if "moto.batch" in sys.modules or (spec := find_spec("moto.batch")) is None:
        return
    sys.modules[spec.name] = module_from_spec(spec)
    try:
        resolve("backend.execution_worker:ExecutionWorker")
    finally:
        for name in [name for name in sys.modules if f"{name}.".startswith("moto.batch.")]:
            del sys.modules[name]


def _wrap(original: Any, wrapper: Callable[[Any, Any, Any], object]) -> Callable[..., object]:
    return lambda self, env: wrapper(original, self, env)


def _context(env: Any) -> Any:
    return env.states.context_object.context_object_data


def _evaluate(component: Any, env: Any) -> None:
    """moto's, less a log line that prints the whole tree."""
    if env.is_running():
        env.next_field_name = component._field_name() or env.next_field_name
        component._eval_body(env)


def _wait(_function: Any, env: Any, wait_seconds: float) -> None:
    env.program_state_event.wait(wait_seconds)


def _begin(original: Any, program: Any, env: Any) -> None:
    """moto has no redrive."""
    redriven_at = hosts[0].first_state(_context(env)["Execution"]["Id"])
    env.next_state_name = redriven_at or env.next_state_name
    original(program, env)


def _enter_state(original: Any, state: Any, env: Any) -> None:
    hosts[0].entering(_context(env)["Execution"]["Id"], state.name)
    if env.is_running():
        original(state, env)


def _attempt_with_new_token(original: Any, task: Any, env: Any) -> None:
    """moto keeps one token for all attempts, and accepts it for ever."""
    if not task._is_integration_pattern():
        original(task, env)
        return
    token, host = str(uuid.uuid4()), hosts[0]
    _context(env)["Task"] = {"Token": token}
    host.open_token(_context(env)["Execution"]["Id"], token, env.callback_pool_manager.add(token))
    try:
        original(task, env)
    finally:
        host.close_token(token)


def _match_error(original: Any, declaration: Any, env: Any) -> None:
    if env.stack[-1].error_name in _NEVER_CAUGHT:
        env.stack[-1] = False
    else:
        original(declaration, env)


def _compare(rule: Any, env: Any) -> None:
    """moto takes a missing path for a rule that does not match. AWS fails the execution."""
    rule.variable.eval(env)
    asks_presence = rule.comparison_function.operator_type.name == "IsPresent"
    is_missing = isinstance(env.stack[-1], resolve(f"{_CHOICE}variable:NoSuchVariable"))
    if is_missing and not asks_presence:
        raise LookupError(f"Invalid path in a Choice: {env.stack[-1].path}")
    rule.comparison_function.eval(env)


def _seconds_until(original: Any, wait: Any, env: Any) -> float:
    """moto rounds down, and so wakes before a timestamp that has no fraction."""
    original(wait, env)
    wait.string.eval(env=env)
    until: datetime = wait._from_timestamp_string(env.stack.pop())
    return (until.replace(tzinfo=UTC) - hosts[0].scheduler.now).total_seconds()
