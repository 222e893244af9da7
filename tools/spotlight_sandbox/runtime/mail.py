"""Amazon SES, as far as the product and `doctor` use it."""

from dataclasses import dataclass
from datetime import datetime
from email import message_from_bytes, policy
from email.utils import parseaddr
from functools import cached_property
from typing import Any

from spotlight_sandbox.runtime.scheduler import Scheduler
from spotlight_sandbox.runtime.service import Service
from spotlight_sandbox.runtime.traffic import Json, ServiceError


@dataclass(frozen=True)
class SentMail:
    """It is parsed only when somebody looks, which most runs never do."""

    at: datetime
    to: str
    raw: bytes

    @cached_property
    def _message(self) -> Any:
        return message_from_bytes(self.raw, policy=policy.default)

    @cached_property
    def subject(self) -> str:
        return str(self._message["Subject"])

    @cached_property
    def body(self) -> str:
        return str(self._message.get_body().get_content()).replace("\r\n", "\n")

    @cached_property
    def attachments(self) -> dict[str, bytes]:
        parts = self._message.iter_attachments()
        return {part.get_filename(): part.get_payload(decode=True) for part in parts}


class LocalSes(Service):
    """Without `has_production_access`, a recipient must be verified or SES's mailbox simulator."""

    def __init__(self, mail_from: str, scheduler: Scheduler) -> None:
        self.sent: list[SentMail] = []
        self.verified = {parseaddr(mail_from)[1].rpartition("@")[2]}
        self.has_production_access = True
        self._scheduler = scheduler

    def on_send_email(self, params: Json) -> Json:
        raw, (to,) = params["Content"]["Raw"]["Data"], params["Destination"]["ToAddresses"]
        if not (raw.isascii() and to.isascii()):
            raise ServiceError("BadRequestException", "Illegal characters in the message")
        sender = parseaddr(message_from_bytes(raw)["From"])[1]
        is_reachable = self.has_production_access or to.endswith("@simulator.amazonses.com")
        for address in [sender] if is_reachable else [sender, to]:
            if not self.verified & {address, address.rpartition("@")[2]}:
                raise ServiceError("MessageRejected", f"Email address is not verified: {address}")
        self.sent.append(SentMail(self._scheduler.now, to, raw))
        return {"MessageId": str(len(self.sent))}

    def on_get_account(self, _params: Json) -> Json:
        return {"ProductionAccessEnabled": self.has_production_access, "SendingEnabled": True}

    def on_get_email_identity(self, params: Json) -> Json:
        if params["EmailIdentity"] not in self.verified:
            raise ServiceError("NotFoundException", "The identity does not exist", 404)
        return {"VerifiedForSendingStatus": True}
