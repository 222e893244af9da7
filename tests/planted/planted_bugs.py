"""Mistakes that a maintainer could make, each with the promise that it breaks.

To add one, describe it here and run `python tests/planted/survey.py --remember NAME`.
"""

from planting import Bug, Edit, Reroute

from spotlight.adapters import r2
from spotlight.adapters.stripe import api, balances
from spotlight.domain import auction, slot
from spotlight.domain.dispute import Dispute
from spotlight.domain.invoice import Invoice
from spotlight.handlers import steps as steps_handler
from spotlight.services import (
    activation,
    bidders,
    charging,
    deactivation,
    drafting,
    payments,
    settling,
    voiding,
)
from spotlight.services.settlement_lease import Lease
from spotlight.steps import auction_saga

_SLOT = (
    Bug(
        "activate-not-atomic",
        "ACTIVATE reads the marker and the settlement outside its transaction.",
        "P2",
        "is up after DEACTIVATE",
        (
            Edit(activation.decide_slot, "(slot_key, revocation_key, settlement_key, ", "("),
            Edit(activation.decide_slot, "settlement_of(tx,", "settlement_of(wiring.store,"),
            Edit(activation.decide_slot, "tx.get(slot_key)", "wiring.store.get(slot_key)"),
        ),
        race="chargeback against ACTIVATE",
    ),
    Bug(
        "revocation-not-atomic",
        "ACTIVATE reads the revocation outside its transaction.",
        "P1",
        "revoked creative",
        (
            Edit(activation.decide_slot, "(slot_key, revocation_key, ", "(slot_key, "),
            Edit(
                activation.decide_slot,
                "tx.get(revocation_key)",
                "wiring.store.get(revocation_key)",
            ),
        ),
    ),
    Bug(
        "deactivate-not-atomic",
        "DEACTIVATE reads the marker outside the transaction that starts the reclaim.",
        "P4",
        "2 reclaims",
        (
            Edit(deactivation.deactivate, "(auction_key, slot_key, ", "(auction_key, "),
            Edit(deactivation.deactivate, "tx.get(slot_key)", "wiring.store.get(slot_key)"),
        ),
        race="two chargebacks against the reclaim",
    ),
    Bug(
        "phase-from-the-clock",
        "DEACTIVATE takes it from the clock that ACTIVATE has run, and so sets no marker.",
        "P2",
        "is up after DEACTIVATE",
        (
            Edit(
                slot.decide_deactivation,
                "if row and row.invoice_id:",
                "if now >= slot_start(disputed.day):",
            ),
            Edit(
                slot.decide_deactivation,
                "row.invoice_id == disputed.invoice_id",
                "row is None or row.invoice_id in (None, disputed.invoice_id)",
            ),
        ),
        race="chargeback against ACTIVATE",
    ),
    Bug(
        "pulls-any-live-ad",
        "A chargeback during the slot pulls the live ad, whoever paid for it.",
        "P3",
        "came down with no chargeback",
        (Edit(slot.decide_deactivation, "row.invoice_id == disputed.invoice_id", "True"),),
    ),
    Bug(
        "deactivate-decided-afresh",
        "A repeated DEACTIVATE decides again, and takes its own marker for a second chargeback.",
        "P3",
        "has the marker",
        (
            Edit(deactivation.deactivate, "record.effect if record else None", "None"),
            Edit(deactivation.deactivate, "    _carry_out(", "_carry_out("),
        ),
    ),
    Bug(
        "activate-decided-afresh",
        "A repeated ACTIVATE decides and writes again.",
        "P3",
        "the activation of",
        (
            Edit(slot.decide_activation, "slot.activations.get(sale.saga_id)", "None"),
            Edit(activation.decide_slot, "sale.saga_id in slot.activations", "False"),
        ),
    ),
)

_PAYING = (
    Bug(
        "lowest-bid-wins",
        "Bids are ranked from the lowest up.",
        "P10",
        "had a turn, though it had not passed to them",
        (Edit(auction.best_first, "-b.amount_cents", "b.amount_cents"),),
    ),
    Bug(
        "no-reclaim-starts",
        "A chargeback before the slot always closes it.",
        "P8",
        "and not RESPAWN",
        (Edit(slot.decide_deactivation, "slot.marker is None and", "False and"),),
    ),
    Bug(
        "keys-not-namespaced",
        "Steps are remembered by auction, not by saga (nor by run, which alone would save it).",
        "P10",
        "got no invoice in good time",
        (
            Edit(
                steps_handler._once_per_visit,
                "{state.saga_id}#",
                "{task.saga.get('auction_id') or task.execution_name}#",
            ),
            Edit(steps_handler._once_per_visit, "[task.execution_name, ", "["),
        ),
    ),
    Bug(
        "token-stored-late",
        "AWAIT_PAYMENT reads the invoice first and stores its task token afterwards.",
        "P10",
        "went on waiting",
        (
            Edit(
                payments.wait_for,
                "token_key = ",
                "early = _read(wiring, sale); token_key = ",
            ),
            Edit(payments.wait_for, "invoice = _read(wiring, sale)", "invoice = early"),
        ),
        race="payment against the task token",
    ),
    Bug(
        "restart-forgets-its-invoice",
        "A restarted saga applies the rules for a new bidder before it looks for its own invoice.",
        "P1",
        "ended without ACTIVATE",
        (Edit(bidders.next_turn, "wiring.store.list(keys.sale(auction_id))", "()"),),
    ),
    Bug(
        "rate-limit-is-a-decline",
        "A 429 counts as a rejection, and any rejected payment as a decline (neither bites alone).",
        "P10",
        "card was never tried",
        (
            Edit(api._classify, "status in (400, 402, 404)", "status in (400, 402, 404, 429)"),
            Edit(api._classify, " and not isinstance(error, stripe.RateLimitError)", ""),
            Edit(charging.charge, "raise TryAgain(str(rejection)) from None", "pass"),
        ),
    ),
    Bug(
        "void-not-read-back",
        "When Stripe refuses a void, the saga takes the invoice for void and moves on.",
        "P4",
        "collected on 2 invoices",
        (
            Edit(
                voiding.close_invoice,
                "refused, invoice = rejection, _read_again(wiring, invoice)",
                "return invoice",
            ),
        ),
        race="payment against void",
    ),
    Bug(
        "line-repeated-under-a-new-key",
        "After a 500 the invoice line is sent again under a new key, and the draft is not checked.",
        "P10",
        "2 line(s)",
        (
            Edit(
                drafting.issue,
                "wiring.invoices.delete_draft(draft_id)):\n"
                "            draft = wiring.invoices.add_line(sale, draft_id)",
                "None):\n"
                "            try:\n"
                "                draft = wiring.invoices.add_line(sale, draft.id)\n"
                "            except TryAgain as error:\n"
                "                if type(error) is TryAgain:\n"
                "                    raise\n"
                "                draft = wiring.invoices.add_line(\n"
                "                    type(sale)(**vars(sale) | {'saga_id': 'x'}), draft.id)",
            ),
            Edit(Invoice.is_for_the_bid, "return (", "return True or ("),
            Edit(Invoice.is_as_drafted, "return is_intact and ", "return "),
        ),
    ),
)

_SETTLING = (
    Bug(
        "refund-unguarded",
        "REFUND repays the whole invoice without asking what has gone back already.",
        "P9",
        "opened without cause",
        (
            Edit(
                auction_saga.refund,
                "balance = settling.settle(",
                "from spotlight.domain.settling import PendingWrite, RepayByNote\n"
                "    sale = wiring.store.require(state.sale_key)\n"
                "    paid = settling.balances.read_balance(wiring, sale)\n"
                "    note = RepayByNote(paid.card_cents, paid.balance_cents)\n"
                "    key, now = sale.idempotency_key('refund'), settling.utc_now()\n"
                "    wiring.balances.send(paid, PendingWrite.of(note, key, now))\n"
                "    balance = settling.settle(",
            ),
        ),
        race="chargeback against REFUND",
    ),
    Bug(
        "no-lease",
        "Two runs may settle one invoice at the same time.",
        "P6",
        "went back out of band",
        (
            Edit(Lease._take, "raise InvoiceBusy(self._busy)", "pass"),
            Edit(Lease.change, "raise InvoiceBusy(self._busy)", "pass"),
        ),
    ),
    Bug(
        "note-repeated-under-a-new-key",
        "After a 500 a correction is sent again under a new key, without a look at Stripe.",
        "P6",
        "went back out of band",
        (
            Edit(
                settling._send,
                "except Rejected as rejection:",
                "except OutcomeUnknown:\n"
                "        again = replace(write, key=uuid.uuid4().hex)\n"
                "        return _send(wiring, lease, sale, balance, again)\n"
                "    except Rejected as rejection:",
            ),
        ),
    ),
    Bug(
        "no-wait-for-a-late-write",
        "After a 500, settling plans afresh at once, though Stripe may still finish the write.",
        "P6",
        "went back out of band",
        (Edit(settling._finish_last_write, "is_in_doubt(write.sent_at, read_at)", "False"),),
    ),
    Bug(
        "resent-write-keeps-its-age",
        "A write that is sent again keeps its first time, so it stops being in doubt too soon.",
        "P6",
        "went back out of band",
        (Edit(settling._finish_last_write, "replace(write, sent_at=utc_now())", "write"),),
    ),
    Bug(
        "failed-refund-counts",
        "A refund that has failed still counts as money returned.",
        "P5",
        "no refund_owed case",
        (Edit(balances.to_refund, '("failed", "canceled")', '("canceled",)'),),
    ),
    Bug(
        "inquiry-is-a-chargeback",
        "A dispute is judged by its status, so an inquiry pulls the ad.",
        "P8",
        "which took no money",
        (
            Edit(
                Dispute.is_chargeback.fget,
                "any(transaction.amount_cents < 0 for transaction in self.balance_transactions)",
                "self.status != 'warning_closed'",
            ),
        ),
    ),
    Bug(
        "strike-before-note",
        "The DisputeSaga strikes first, then issues the note and takes the ad down.",
        "P8",
        "strike before any DEACTIVATE",
        reroute=Reroute(
            "dispute",
            {
                ("Was money withdrawn?", "CREDIT_NOTE"): "STRIKE",
                ("STRIKE", "SETTLE"): "CREDIT_NOTE",
                ("Is there time for a reclaim?", "STRIKE"): "SETTLE",
                ("START_RECLAIM", "STRIKE"): "SETTLE",
            },
        ),
    ),
    Bug(
        "unconditional-archive-put",
        "The archive's put has no If-None-Match.",
        "P7",
        "was overwritten",
        (Edit(r2.InvoiceBucket.put_once, 'IfNoneMatch="*",', ""),),
    ),
    Bug(
        "link-never-mailed",
        "The payment link is published, and no job mails it.",
        "P11",
        "was never mailed",
        (Edit(payments._open_window, " and wiring.settings.sends_mail:", " and False:"),),
    ),
)

BUGS = {bug.name: bug for bug in (*_SLOT, *_PAYING, *_SETTLING)}
