"""The whole system in this process, on a virtual clock. docs/sandbox.md says how it works."""

import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from datetime import datetime, timedelta
from typing import Any, Self

from spotlight_sandbox.runtime import isolation, moto_engine, moto_shims, moto_tables
from spotlight_sandbox.runtime.buckets import StoredObject
from spotlight_sandbox.runtime.executions import LocalExecution
from spotlight_sandbox.runtime.functions import FunctionFailed
from spotlight_sandbox.runtime.gateway import Reply
from spotlight_sandbox.runtime.scheduler import Scheduler, to_ms
from spotlight_sandbox.runtime.stack import REGION
from spotlight_sandbox.runtime.system import System, deployed
from spotlight_sandbox.runtime.traffic import Call, Invocation, Json
from spotlight_sandbox.seller import taxed_environ
from spotlight_sandbox.stripe_double import Quirks, StripeDouble

__all__ = [
    "Call",
    "FunctionFailed",
    "Invocation",
    "LocalExecution",
    "Reply",
    "Sandbox",
    "StoredObject",
]

STRIPE_URL = "https://api.stripe.com"
FAILED_BY_THE_SANDBOX = "Failed by the sandbox"


class Sandbox:
    """A context manager. A process can have one open at a time, and uses it from one thread."""

    region = REGION

    def __init__(
        self,
        start: datetime,
        tax_percent: float = 0,
        webhooks: str = "normal",
        quirks: Quirks | None = None,
        overrides: Mapping[str, object] = {},
        skip_idle_sweeps: bool = True,
        seed: int = 0,
        stripe_url: str = STRIPE_URL,
        r2_url: str | None = None,
        record_calls: bool = True,
        public_url: str | None = None,
        environ: Mapping[str, str] = {},
    ) -> None:
        if moto_shims.hosts:
            raise RuntimeError("Another sandbox is still open in this process.")
        deployment = deployed(json.dumps(dict(overrides), sort_keys=True))
        extra = {**(taxed_environ(overrides) if tax_percent else {}), **environ}
        extra |= {"STRIPE_API_BASE": stripe_url} if stripe_url != STRIPE_URL else {}
        extra |= {"SPOTLIGHT_R2_ENDPOINT": r2_url} if r2_url else {}
        extra |= {"SPOTLIGHT_PUBLIC_URL": public_url} if public_url else {}
        mode, currency = overrides.get("stripe_mode", "test"), overrides.get("currency", "eur")
        with ExitStack() as stack:
            stack.enter_context(isolation.dummy_environment())
            stack.enter_context(moto_engine.patched())
            stack.enter_context(moto_tables.patched())
            stack.enter_context(isolation.seeded_ids(seed))
            stack.enter_context(isolation.own_loggers())
            scheduler = Scheduler(start, stack.enter_context(isolation.virtual_clock()))
            self.stripe = StripeDouble(
                api_key=f"sk_{mode}_double",
                base_url=stripe_url,
                quirks=quirks or Quirks(),
                tax_percent=tax_percent,
                currency=str(currency),
            )
            self.system = system = System(deployment, scheduler, self.stripe, extra, webhooks, seed)
            moto_shims.hosts.append(system.executions)
            stack.callback(moto_shims.hosts.clear)
            stack.callback(system.close)
            self.close = stack.pop_all().close
        system.schedule.skips_idle, system.traffic.record = skip_idle_sweeps, record_calls
        self.environ, self.wiring = system.environ, system.wiring
        self.stripe.account.timezone = self.wiring.settings.timezone
        self.stripe_key, self.webhook_secret = self.stripe.api_key, system.webhook_secret
        self.calls, self.invocations = system.traffic.calls, system.functions.invocations
        self.published, self.notifications = system.events.published, system.topics.notifications
        self.mail = system.ses.sent
        self.deliveries, self.denied = system.webhooks.deliveries, system.cloud.denied
        self.serve_aws, self.serve_stripe = system.wire_protocols.serve, system.stripe_link.serve
        self._scheduler = scheduler
        self._at_rest: list[Callable[[], object]] = []
        self._last_rest: object = None
        self._is_running = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    @property
    def now(self) -> datetime:
        return self._scheduler.now

    def rest(self) -> None:
        """Run until only waits are left. A callback may call it to let everything else go first."""
        if self._is_running:
            self._scheduler.rest()
            return
        self._is_running = True
        try:
            self._scheduler.rest()
            while (progress := (self._scheduler.switches, self.changes)) != self._last_rest:
                self._last_rest = progress
                for callback in list(self._at_rest):
                    callback()
                self._scheduler.rest()
        finally:
            self._is_running = False

    def advance_to(self, when: datetime) -> None:
        limit_ms = to_ms(when)
        self.rest()
        while self._scheduler.now_ms < limit_ms:
            self._scheduler.jump_towards(limit_ms)
            self.rest()

    def advance(self, duration: timedelta) -> None:
        self.advance_to(self.now + duration)

    def at(self, when: datetime, callback: Callable[[], object]) -> None:
        def call() -> None:
            self._last_rest = None
            callback()

        self._scheduler.at(to_ms(when), call)

    def at_rest(self, callback: Callable[[], object]) -> None:
        self._at_rest.append(callback)

    def before_state(self, callback: Callable[[LocalExecution, str], object]) -> None:
        """The execution is held while `callback` runs. Retries do not enter the state again."""
        self.system.executions.before_state.append(callback)

    def after_write(self, callback: Callable[[], object]) -> None:
        """`callback` runs inside the product's call, so it may look but not run the system."""
        self.system.traffic.after_write.append(callback)

    def http(
        self,
        method: str,
        path: str,
        body: bytes | str | Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
        signed: bool = True,
    ) -> Reply:
        """Runs this request alone. What it starts runs at the next `rest`."""
        if isinstance(body, Mapping):
            body, headers = (
                json.dumps(body),
                {"content-type": "application/json", **(headers or {})},
            )
        content = body.encode() if isinstance(body, str) else body or b""
        return self.system.gateway.request(method, path, headers or {}, content, signed)

    def invoke(self, function: str, event: object) -> Any:
        return json.loads(self.system.functions.run(function, json.dumps(event)))

    def client(self, service: str) -> Any:
        """A boto3 client with every right, whose calls take no time. `s3` is R2."""
        return self.system.cloud.client(None, service)

    def outage(self, service: str, duration: timedelta) -> None:
        self.system.traffic.outage(service, duration // timedelta(milliseconds=1))

    def webhooks_delayed(self, delay: timedelta) -> AbstractContextManager[None]:
        return self.system.webhooks.delayed(delay)

    def abort(self, execution: LocalExecution) -> None:
        self.system.executions.stop(execution, "ABORTED", None, None)

    def fail(self, execution: LocalExecution) -> None:
        self.system.executions.stop(execution, "FAILED", "States.Runtime", FAILED_BY_THE_SANDBOX)

    def executions(self) -> list[LocalExecution]:
        return list(self.system.executions.by_arn.values())

    def history(self, arn: str) -> list[Json]:
        reply = self.system.executions.on_get_execution_history({"executionArn": arn})
        return list(reply["events"])

    def items(self, table: str) -> list[Json]:
        """All of `ledger`, `daily` or `idempotency`, as plain values that must not be changed."""
        return self.system.tables.items(self.environ[f"SPOTLIGHT_{table.upper()}_TABLE"])

    def objects(self, bucket: str) -> dict[str, StoredObject]:
        return dict(self.system.buckets.objects[self.system.bucket_names[bucket]])

    @property
    def changes(self) -> int:
        return self.system.traffic.changes + self.stripe.event_count

    @property
    def logs(self) -> str:
        return self.system.logs.getvalue()
