"""Real boto3 clients whose calls go straight to the local services: no signing, no socket."""

import copy
import random
import uuid
from collections.abc import Mapping
from functools import cache, partial
from typing import Any, Protocol

import botocore.session
from botocore.config import Config
from botocore.exceptions import ReadTimeoutError
from botocore.handlers import validate_ascii_metadata
from botocore.hooks import HierarchicalEmitter
from botocore.retries.standard import ThrottledRetryableChecker
from botocore.validate import validate_parameters

from spotlight_sandbox.runtime import iam
from spotlight_sandbox.runtime.iam_requests import RequestedAccess, needed
from spotlight_sandbox.runtime.service import unserved
from spotlight_sandbox.runtime.stack import REGION
from spotlight_sandbox.runtime.traffic import Call, Json, NoReply, ServiceError, Traffic

_READS = (
    *("Get", "BatchGet", "TransactGet", "Query", "Scan"),
    *("Head", "List", "Describe", "Filter", "Invoke"),
)
_RETRIED_CODES = {
    *ThrottledRetryableChecker._THROTTLED_ERROR_CODES,  # type: ignore[attr-defined]
    "TooManyRequests",
}
_RETRIED_STATUSES = (500, 502, 503, 504)
_FIRST_BACKOFF_SECONDS = 0.05
_session = cache(botocore.session.Session)


class ServiceBackend(Protocol):
    def call(self, operation: str, params: Json) -> Json: ...


@cache
def _prototype(service: str, endpoint_url: str | None) -> Any:
    """Making a client takes tens of milliseconds, so each sandbox copies one."""
    return _session().create_client(
        service,
        "auto" if service == "s3" else REGION,
        endpoint_url=endpoint_url,
        aws_access_key_id="sandbox",
        aws_secret_access_key="sandbox",
    )


def _attempts(service: str, config: Config | None) -> int:
    retries = getattr(config, "retries", None) or {}
    default = 4 if service == "dynamodb" else 3
    return int(retries.get("total_max_attempts", retries.get("max_attempts", default - 1) + 1))


def _target(needs: list[RequestedAccess]) -> str:
    return needs[0].resource.rpartition(":")[2]


class Cloud:
    def __init__(self, traffic: Traffic, roles: Mapping[str, iam.Role], seed: int) -> None:
        self.services: dict[str, ServiceBackend] = {}
        self.bucket_of_key: dict[str, str] = {}
        self.denied: list[str] = []
        self.validate = True
        self.machine_of_token: dict[str, str] = {}
        self._traffic = traffic
        self._roles = roles
        self._jitter = random.Random(f"backoff {seed}")

    def client(self, principal: str | None, service_name: str, **options: Any) -> Any:
        """With the rights of a function, state machine or person; `None` may do anything."""
        prototype = _prototype(service_name, options.get("endpoint_url"))
        client = object.__new__(type(prototype))
        vars(client).update(vars(prototype))
        client.meta = copy.copy(prototype.meta)
        client.meta.events = HierarchicalEmitter()  # Powertools adds a hook to each client it sees
        client._make_api_call = partial(self._make_api_call, client, principal, options)
        return client

    def call(self, service: str, operation: str, params: Json) -> Json:
        """One call with full rights, which takes no time and meets no fault."""
        reply = self._backend(service).call(operation, params)
        if not operation.startswith(_READS):
            self._traffic.changed()
        return reply

    def call_as_person(self, person: str, service: str, operation: str, params: Json) -> Json:
        """Like `call`, but held to their managed policy. R2 has keys of its own."""
        needs = self._needs(service, operation, params) if service != "s3" else []
        if not self._allows(person, needs):
            raise self._denial(person, service, operation, _target(needs))
        return self.call(service, operation, params)

    def call_as(
        self, principal: str, service: str, operation: str, params: Json, key_id: str = ""
    ) -> Json:
        if service == "s3":
            target = f"{params['Bucket']}/{params.get('Key', '')}"
            allowed = self.bucket_of_key.get(key_id) == params["Bucket"]
        else:
            needs = self._needs(service, operation, params)
            target, allowed = _target(needs), self._allows(principal, needs)

        def effect() -> Json:
            if not allowed:
                raise self._denial(principal, service, operation, target)
            return self._backend(service).call(operation, params)

        call = Call(
            self._traffic.scheduler.now,
            principal.rpartition("-")[2],
            {"s3": "r2", "sesv2": "ses"}.get(service, service),
            operation,
            target,
            not operation.startswith(_READS),
            params,
        )
        reply: Json = self._traffic.send(call, effect)
        return reply

    def _needs(self, service: str, operation: str, params: Json) -> list[RequestedAccess]:
        machine = self.machine_of_token.get(params.get("taskToken", ""), "*")
        return list(needed(service, operation, {**params, "machine": machine}))

    def _allows(self, principal: str, needs: list[RequestedAccess]) -> bool:
        role = self._roles[principal]
        return all(role.allows(*need) for need in needs)

    def _denial(self, principal: str, service: str, operation: str, target: str) -> ServiceError:
        self.denied.append(f"{principal} may not {service}:{operation} on {target}")
        code = "AccessDenied" if service == "s3" else "AccessDeniedException"
        return ServiceError(code, self.denied[-1], 403)

    def _backend(self, service: str) -> ServiceBackend:
        if service not in self.services:
            raise unserved(service)
        return self.services[service]

    def _make_api_call(
        self, client: Any, principal: str | None, options: Json, operation: str, params: Json
    ) -> Json:
        service = client.meta.service_model.service_name
        params = self._prepare(client.meta.service_model.operation_model(operation), params)
        try:
            if principal is None:
                reply = self.call(service, operation, params)
            elif principal in iam.PEOPLE:
                reply = self.call_as_person(principal, service, operation, params)
            else:
                reply = self._call_with_retries(principal, options, service, operation, params)
        except NoReply:
            raise ReadTimeoutError(endpoint_url=client.meta.endpoint_url) from None
        except ServiceError as error:
            code = str(error.status) if operation.startswith("Head") else error.code
            response = {
                "Error": {"Code": code, "Message": error.message},
                "ResponseMetadata": {"HTTPStatusCode": error.status, "RequestId": "sandbox"},
                **error.fields,
            }
            raise client.exceptions.from_code(code)(response, operation) from None
        return {**reply, "ResponseMetadata": {"HTTPStatusCode": 200, "RequestId": "sandbox"}}

    def _prepare(self, model: Any, params: Json) -> Json:
        params = {**{name: str(uuid.uuid4()) for name in model.idempotent_members}, **params}
        if self.validate and model.input_shape:
            validate_parameters(params, model.input_shape)
            validate_ascii_metadata(params)
        if hasattr(params.get("Body"), "read"):
            params["Body"] = params["Body"].read()
        if isinstance(params.get("Body"), str):
            params["Body"] = params["Body"].encode()
        return params

    def _call_with_retries(
        self, principal: str, options: Json, service: str, operation: str, params: Json
    ) -> Json:
        """botocore's standard retry mode, on the virtual clock."""
        key_id = options.get("aws_access_key_id", "")
        for attempt in range(_attempts(service, options.get("config")) - 1):
            try:
                return self.call_as(principal, service, operation, params, key_id)
            except NoReply:
                pass
            except ServiceError as error:
                if error.status not in _RETRIED_STATUSES and error.code not in _RETRIED_CODES:
                    raise
            self._traffic.sleep(self._jitter.random() * _FIRST_BACKOFF_SECONDS * 2**attempt)
        return self.call_as(principal, service, operation, params, key_id)
