import io
from datetime import timedelta

import pytest
from pypdf import PdfWriter
from stripe_under_test import refused

from spotlight_sandbox.stripe_double import Impossible


def moved(dispute):
    return [entry.amount for entry in dispute.balance_transactions]


def upload(account, pages=1, padding=0):
    writer, file = PdfWriter(), io.BytesIO()
    for _ in range(pages):
        writer.add_blank_page(595, 842)
    writer.write(file)
    file = io.BytesIO(file.getvalue() + b"\r\n\xff" + b" " * padding)
    file.name = "evidence.pdf"
    created = account.api.files.create({"purpose": "dispute_evidence", "file": file})
    assert (created.size, created.type) == (len(file.getvalue()), "pdf")
    return created.id


def test_a_chargeback_withdraws_the_money_and_blocks_refunds(account):
    invoice, dispute = account.disputed()
    assert (dispute.status, dispute.is_charge_refundable) == ("needs_response", False)
    [withdrawal] = dispute.balance_transactions
    assert (withdrawal.amount, withdrawal.reporting_category) == (-50_000, "dispute")
    assert withdrawal.net == withdrawal.amount - withdrawal.fee < withdrawal.amount
    assert not {"customer", "invoice"} & dispute.to_dict().keys()
    with refused():
        account.refund(invoice)
    with refused():
        account.note(invoice, 50_000)
    assert (account.again(invoice).status, account.notes(invoice)) == ("paid", [])


def test_listed_disputes_bring_their_charges_first_ten_refunds(account):
    """An inquiry, because a test card's chargeback comes before any refund could."""
    invoice, _ = account.disputed("pm_card_createDisputeInquiry")
    wanted = {"payment_intent": account.intent(invoice).id, "expand": ["data.charge.refunds"]}

    def embedded():
        [dispute] = account.api.disputes.list(wanted).data
        return [
            each.amount for each in dispute.charge.refunds.data
        ], dispute.charge.refunds.has_more

    assert embedded() == ([], False)
    for cents in range(101, 111):
        account.refund(invoice, amount=cents)
    assert embedded() == (list(range(110, 100, -1)), False)
    account.refund(invoice, amount=111)
    assert embedded() == (list(range(111, 101, -1)), True)


def test_an_inquiry_moves_no_money_and_allows_a_refund(account):
    invoice, inquiry = account.disputed("pm_card_createDisputeInquiry")
    assert (inquiry.status, moved(inquiry)) == ("warning_needs_response", [])
    assert inquiry.payment_method_details.card.case_type == "inquiry"
    assert account.charge(invoice).disputed
    assert account.refund(invoice, amount=100).status == "succeeded"


def test_an_escalated_inquiry_keeps_its_id(account):
    invoice, inquiry = account.disputed("pm_card_createDisputeInquiry")
    evidence = {"uncategorized_text": "escalate_inquiry_evidence"}
    account.api.disputes.update(inquiry.id, {"evidence": evidence})
    account.eventually(lambda: moved(account.disputes(invoice)[0]))
    [dispute] = account.disputes(invoice)
    assert (dispute.id, dispute.status, moved(dispute)) == (inquiry.id, "needs_response", [-50_000])


def test_evidence_is_submitted_unless_staged_and_a_win_returns_the_money(account):
    invoice, dispute = account.disputed()
    update = account.api.disputes.update
    staged = update(dispute.id, {"evidence": {"receipt": upload(account)}, "submit": False})
    assert (staged.status, staged.evidence_details.submission_count) == ("needs_response", 0)
    sent = update(dispute.id, {"evidence": {"uncategorized_text": "winning_evidence"}})
    assert (sent.status, sent.evidence.receipt) == ("under_review", staged.evidence.receipt)
    account.eventually(lambda: account.disputes(invoice)[0].status == "won")
    assert sum(moved(account.disputes(invoice)[0])) == 0
    with refused():
        update(dispute.id, {"evidence": {"customer_name": "Too late"}})
    assert account.refund(invoice).amount == 50_000


def test_conceding_loses_the_dispute(account):
    _, dispute = account.disputed()
    closed = account.api.disputes.close(dispute.id)
    assert (closed.status, moved(closed)) == ("lost", [-50_000])


def test_an_evidence_text_has_a_limit(account):
    _, dispute = account.disputed()
    with refused():
        account.api.disputes.update(dispute.id, {"evidence": {"product_description": "x" * 20_001}})
    params = {"evidence": {"product_description": "x" * 20_000}, "submit": False}
    assert account.api.disputes.update(dispute.id, params).evidence_details.has_evidence


def test_one_charge_can_have_several_disputes(account):
    invoice = account.paid("pm_card_createMultipleDisputes")
    account.eventually(lambda: len(account.disputes(invoice)) > 1)
    assert len({dispute.charge for dispute in account.disputes(invoice)}) == 1


def test_a_fraud_warning_moves_no_money_and_is_actionable_until_a_refund(account):
    invoice = account.paid("pm_card_createIssuerFraudRecord")
    warnings = account.api.radar.early_fraud_warnings
    search = {"payment_intent": account.intent(invoice).id}
    [warning] = account.eventually(lambda: warnings.list(search).data)
    assert (warning.actionable, account.disputes(invoice)) == (True, [])
    account.refund(invoice)
    account.eventually(lambda: not warnings.retrieve(warning.id).actionable)


def test_evidence_has_limits_in_all_and_is_sent_once_and_in_time(account, double, clock):
    invoice = account.paid("pm_card_mastercard")
    dispute, overdue = double.dispute(invoice.id), double.dispute(invoice.id)

    def send(dispute, **evidence):
        return account.api.disputes.update(dispute, {"evidence": evidence})

    with refused(code="dispute_evidence_page_limit_exceeded"):
        send(dispute, receipt=upload(account, pages=20))
    large = upload(account, padding=2_300_000)
    with refused(code="resource_missing"):
        send(dispute, receipt="file_unknown")
    texts = [name for name in double.get(dispute)["evidence"] if name.startswith("shipping")]
    texts += ["billing_address", "customer_name", "service_date", "uncategorized_text"]
    with refused(param="evidence"):
        send(dispute, **{name: "x" * 20_000 for name in texts if "documentation" not in name})
    with refused(param="evidence"):
        send(dispute, receipt=large, refund_policy=large)
    assert send(dispute, receipt=upload(account, pages=19)).status == "under_review"
    with refused():
        send(dispute, customer_name="Once more")
    clock.shift(timedelta(days=15))
    with refused():
        send(overdue, customer_name="Too late")


def test_a_test_cards_dispute_is_announced_before_its_payment(account, double, announced):
    invoice = account.finalized(double.add_customer("Fraud", "disputes"))
    announced()
    account.api.invoices.pay(invoice.id)
    types = announced()
    assert types[:2] == ["charge.dispute.created", "charge.dispute.funds_withdrawn"]
    assert {"payment_intent.succeeded", "invoice.paid"} <= set(types[2:])


def test_an_inquiry_is_created_once_and_closes_or_escalates(account, double, announced):
    customer = account.paid().customer
    announced()
    first = double.inquiry(customer)
    assert double.close_inquiry(customer) == first
    second = double.inquiry(customer)
    assert double.escalate(customer) == second
    endings = [name.rpartition(".")[2] for name in announced()]
    assert endings == ["created", "closed", "created", "updated", "funds_withdrawn"]
    assert double.get(first)["status"] == "warning_closed"


def test_verdicts_take_the_oldest_chargeback_and_a_lost_one_can_still_be_won(account, double):
    invoice = account.paid()
    customer = invoice.customer
    first, second = double.dispute(customer, 20_000), double.dispute(customer, 51_000)
    assert [double.lose(customer), double.lose(customer)] == [first, second]
    assert double.win(customer) == first
    assert [moved(each) for each in account.disputes(invoice)] == [[-51_000], [-20_000, 20_000]]
    assert not any(each.is_charge_refundable for each in account.disputes(invoice))
    assert double.win(customer) == second
    assert all(each.is_charge_refundable for each in account.disputes(invoice))


def test_a_partly_won_dispute_is_lost_and_may_hold_an_adjustment(account, double):
    invoice = account.paid()
    account.refund(invoice, amount=10_000)
    double.dispute(invoice.id)
    double.partly_win(invoice.id, 10_000)
    double.adjust_exchange(invoice.id, 50)
    [dispute] = account.disputes(invoice)
    assert (dispute.status, moved(dispute)) == ("lost", [-50_000, 10_000, 50])


def test_money_moves_in_the_settlement_currency(account, double):
    double.settle_in("usd", 1.1)
    invoice = account.paid()
    double.dispute(invoice.id)
    double.settle_in("usd", 1.2)
    double.win(invoice.id)
    [dispute] = account.disputes(invoice)
    assert (dispute.amount, dispute.currency, moved(dispute)) == (50_000, "eur", [-55_000, 60_000])
    assert [entry.exchange_rate for entry in dispute.balance_transactions] == [1.1, 1.2]
    [available] = account.api.balance.retrieve().available
    nets = [entry.net for entry in account.api.balance_transactions.list().data]
    assert (available.currency, available.amount) == ("usd", sum(nets))


def test_the_fee_for_countering_returns_on_a_win_but_the_first_fee_does_not(account, double):
    _, dispute = account.disputed()
    account.api.disputes.update(dispute.id, {"evidence": {"customer_name": "A"}})

    def cost():
        """What names the dispute, and what names nothing."""
        entries = account.api.balance_transactions.list().data
        return [-sum(e.net for e in entries if e.source == source) for source in (dispute.id, None)]

    assert cost() == [52_000, 2_000]
    double.win(dispute.id)
    assert cost() == [2_000, 0]


def test_an_unknown_status_blocks_refunds(account, double):
    invoice, dispute = account.disputed()
    double.set_dispute_status(dispute.id, "arbitration")
    assert account.disputes(invoice)[0].status == "arbitration"
    with refused(code="charge_disputed"):
        account.refund(invoice)


def test_a_silent_dispute_is_found_only_by_listing(account, double, announced):
    invoice = account.paid()
    announced()
    with double.silently():
        double.dispute(invoice.customer)
    assert announced() == account.api.events.list({"type": "charge.dispute.*"}).data == []
    assert len(account.api.disputes.list().data) == 1


def test_a_foreign_payment_belongs_to_no_invoice(account, double):
    intent = account.api.disputes.retrieve(double.foreign_dispute()).payment_intent
    search = {"payment": {"type": "payment_intent", "payment_intent": intent}}
    assert account.api.invoice_payments.list(search).data == []


@pytest.mark.parametrize(
    "verb",
    [
        *("dispute", "inquiry", "escalate", "close_inquiry", "win", "lose", "authenticate"),
        *("refund", "fail_refund", "finish_refund", "finish_payment", "pay_on_hosted_page"),
    ],
)
def test_what_cannot_happen_is_impossible_and_leaves_no_event(double, verb):
    customer = double.add_customer("Never charged")
    before = double.event_count
    with pytest.raises(Impossible, match=customer):
        getattr(double, verb)(customer)
    assert double.event_count == before
