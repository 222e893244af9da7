"""The operator's commands that write. Each calls what its `spotlight` command calls.

What the operator looks at before typing a command takes no time and meets no fault.
"""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.domain import audit
from spotlight.domain.cases import Case, CaseKind
from spotlight.domain.sale import Sale
from spotlight.domain.settling import cases_due
from spotlight.jobs.runner import attempt
from spotlight.services import (
    advertiser_mail,
    dispute_answers,
    dispute_reports,
    erasure,
    goodwill,
    job_attempts,
    money_pause,
    reissue,
    repayment,
    sales,
    settling,
    strikes,
)
from spotlight.services.balances import read_balance
from spotlight.services.cases import close_case
from spotlight.wiring import Wiring
from spotlight_sandbox.explorer.terminal import Terminal
from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.stripe_double import Impossible

WHO = "the operator"
_WHY = "the story says so"


def pause_money(wiring: Wiring) -> None:
    if not wiring.pause.current():
        money_pause.pause(wiring, WHO, _WHY)
        money_pause.record_pause(wiring, WHO, _WHY)


class Operator:
    def __init__(self, box: Sandbox, terminal: Terminal) -> None:
        self._box, self._look, self._has_repaid = box, box.wiring, False
        self._run, self._wiring = terminal.run, terminal.wiring

    def close_case(self) -> None:
        for case in self._open_cases():
            self._close(case)

    def take_over(self) -> None:
        """As the case advises: close it, send the money by bank, and record that."""
        owed = self._open_cases(CaseKind.REFUND_OWED)[0]
        self._close(owed)
        self.repaid(owed.details.subject, owed.details.amount_cents)

    def restart(self) -> None:
        def again(job_id: str) -> None:
            if renewed := job_attempts.renew(self._wiring, job_id, WHO, _WHY):
                attempt(self._wiring, renewed)

        for job in (each for each in self._look.jobs.pending() if each.execution):
            self._run("restart", job.id, partial(again, job.id))

    def redrive(self) -> None:
        """In the console, which takes the operator no call that we could race."""
        failed = [e for e in self._box.executions() if e.status not in ("RUNNING", "SUCCEEDED")]
        if not failed:
            raise Impossible("no execution has failed")
        self._box.client("stepfunctions").redrive_execution(executionArn=failed[-1].arn)

    def lift_strike(self) -> None:
        standing = [each for each in self._look.store.list(keys.strike()) if not each.lifted_at]
        if not standing:
            raise Impossible("nobody has a strike")
        strike = max(standing, key=lambda each: each.struck_at)
        lift = partial(strikes.lift, self._wiring, strike, WHO, _WHY)
        self._run("lift_strike", f"{strike.user_id}/{strike.invoice_id}", lift)

    def pause_money(self, lasting: timedelta) -> None:
        self._run("pause_money", "", partial(pause_money, self._wiring))
        self._box.system.scheduler.sleep(lasting.total_seconds())
        self._run("resume_money", "", partial(money_pause.resume, self._wiring, WHO, _WHY))

    def erase(self, user: str) -> None:
        self._run("erase", user, partial(erasure.erase, self._wiring, user, WHO, _WHY))

    def repaid(self, invoice_id: str, cents: int) -> None:
        # Only a further transfer needs the bank's reference, to tell it from a repeat.
        reference = f"transfer at {self._box.now:%F %T.%f}" if self._has_repaid else ""
        transfer, self._has_repaid = repayment.Transfer(cents, reference), True
        record = partial(repayment.record_repayment, self._wiring, self._sale(invoice_id))
        self._run("repaid", invoice_id, partial(record, transfer, WHO, _WHY), cents)

    def refund(self, invoice_id: str, cents: int) -> None:
        self._refund(invoice_id, goodwill.GoodwillRefund(cents, f"asked at {self._box.now}"))

    def refund_missed(self) -> None:
        invoice_id = self._open_cases(CaseKind.SHORT_SERVED)[0].details.subject
        sale = self._sale(invoice_id)
        plan = partial(goodwill.for_missed_time, self._look, sale, read_balance(self._look, sale))
        self._refund(invoice_id, self._run("plan", invoice_id, partial(plan, _WHY)))

    def reissue(self) -> None:
        sale = self._sale(invoice_id := self._open_cases(CaseKind.REINVOICE)[0].details.subject)
        cents = cases_due(read_balance(self._look, sale))[CaseKind.REINVOICE]
        issue = partial(reissue.reissue, self._wiring, sale, cents, WHO, _WHY)
        self._run("reissue", invoice_id, issue, cents)

    def settle(self, invoice_id: str) -> None:
        settle = partial(settling.settle_on_request, self._wiring, self._sale(invoice_id))
        self._run("settle", invoice_id, partial(settle, WHO, _WHY))

    def send(self, invoice_id: str) -> None:
        sale, order = self._sale(invoice_id), advertiser_mail.OperatorOrder(WHO, _WHY)
        if not sale.is_closed:
            link = partial(advertiser_mail.send_link, self._wiring, invoice_id, order)
            self._run("send_link", invoice_id, link)
            return
        for document in advertiser_mail.documents_of(self._look, sale):
            deliver = partial(advertiser_mail.deliver, self._wiring, sale.auction_id, document)
            self._run("send", document.partition(".")[2], partial(deliver, order))

    def contest(self, invoice_id: str) -> None:
        def answer(sale: Sale, dispute_id: str) -> None:
            dispute = self._wiring.disputes.read(dispute_id)
            if objection := dispute_reports.read_disputed_sale(self._wiring, dispute).objection:
                raise Impossible(objection)
            contested, texts = audit.Contested(dispute_id, WHO, _WHY), {"uncategorized_text": _WHY}
            dispute_answers.contest(self._wiring, sale, contested, 1, texts, {})

        self._answer("contest", invoice_id, answer)

    def accept(self, invoice_id: str) -> None:
        def answer(sale: Sale, dispute_id: str) -> None:
            dispute_answers.accept(self._wiring, sale, audit.DisputeAccepted(dispute_id, WHO, _WHY))

        self._answer("accept", invoice_id, answer)

    def _answer(self, verb: str, invoice_id: str, answer: Callable[[Sale, str], None]) -> None:
        if not (disputes := self._box.stripe.all("dispute", invoice=invoice_id)):
            raise Impossible("there is no dispute")
        dispute_id = disputes[-1]["id"]
        self._run(verb, dispute_id, partial(answer, self._sale(invoice_id), dispute_id))

    def _refund(self, invoice_id: str, refund: goodwill.GoodwillRefund) -> None:
        order = partial(goodwill.order_refund, self._wiring, self._sale(invoice_id), refund, WHO)
        self._run("goodwill", invoice_id, order, refund.cents)

    def _close(self, case: Case) -> None:
        close = partial(close_case, self._wiring, case, WHO, _WHY)
        self._run("close_case", case.id, close, case.details.amount_cents)

    def _open_cases(self, *kinds: CaseKind) -> list[Case]:
        cases = self._look.cases.open_cases()
        if not (fitting := [each for each in cases if not kinds or each.details.kind in kinds]):
            raise Impossible("no such case is open")
        return fitting

    def _sale(self, invoice_id: str) -> Sale:
        reader = Snapshot(self._look.store)
        pointer = reader.get(keys.sale_pointer(invoice_id))
        if not (pointer and pointer.invoice_number and reader.get(sales.key_of(pointer))):
            raise Impossible(f"{invoice_id} is not recorded")
        return sales.sale_at(reader, pointer)
