"""For each check of a decision, a mistake that it must notice, and an outline that shows it."""

from planting import Edit

from spotlight.adapters.stripe import api, invoices
from spotlight.domain import (
    advertiser,
    auction,
    auction_report,
    calendar,
    cases,
    documents,
    execution,
    jobs,
    mail,
    messages,
    notices,
    outbox,
    settling,
    slot,
)
from spotlight.domain.dispute import Dispute
from spotlight.domain.pause import Paused
from spotlight.jobs import deadlines, metrics
from spotlight.services import (
    activation,
    advertiser_mail,
    cancellation,
    deactivation,
    disputes,
    downtime,
    goodwill,
    payments,
    public_ad,
    reissue,
    sales,
    stripe_events,
)
from spotlight.services.restore import copying, rows, trail

_SALE = "the archive is down"
_RECLAIM = "the runner-up is charged back too"
_WINDOW = "a window of two hours"
_ADVERTISER = "an advertiser is verified and saves cards"

# By the check's name: an outline, and then the function, the old text and the new of each edit.
_MISTAKES = {
    "nothing_known_goes_backwards": (
        "a replacement and a revocation after the day are lost",
        (trail._keep_strike, "strike.lifted_at or event.at", "None"),
    ),
    "a_fresh_copy_brings_every_item_back": (
        "two markers and two strikes are rolled back",
        (copying._is_derived, "return is_ad or", "return is_ad or 'notice' in key.sk or"),
    ),
    "hours_without_a_row_have_their_case": (
        "the row is lost for hours",
        (rows._record_outage, "if saved and", "if False and"),
    ),
    "kept_and_booked_are_as_defined": (
        "an inquiry is answered and closed",
        (Dispute.held_cents.fget, "return 0\n        moved", "return 1\n        moved"),
    ),
    "lost_days_have_their_true_reason": (
        "the winner's file is gone",
        (slot.decide_activation, "reasons.ASSET_GONE", "reasons.CREATIVE_REVOKED"),
    ),
    "no_forbidden_ad_is_served_during_a_restore": (
        "a chargeback comes while the ledger is lost",
        (rows._is_charged_back, "return any(", "return False and any("),
    ),
    "cancelled_sales_are_repaid_at_once": (
        "a debt was paid with an ad that never ran",
        (cancellation.close_sales, "settling.settle(", "("),
    ),
    "notes_are_of_the_right_kind": (
        "a debt was paid with an ad that never ran",
        (
            settling.repayments_due,
            "RepayByNote(noted_card, noted_credit,",
            "RepayByNote(0, noted_card,",
        ),
    ),
    "replacements_charge_nobody": (
        "a replacement takes the customer's credit",
        (reissue._complete, "_restore_balance(", "("),
    ),
    "repayments_are_as_ordered": (
        "a goodwill is refunded and then charged back",
        (goodwill.order_refund, "refund.cents, left_cents,", "2 * refund.cents, left_cents,"),
    ),
    "no_money_moves_in_a_pause": (
        "another currency is deployed",
        (api.check_currency, "if binding and", "if False and"),
    ),
    "documents_are_filed_and_labelled": (
        _SALE,
        (documents.Issued.retain_until, "+ RETENTION_YEARS", "+ 6"),
    ),
    "causes_have_their_case": (
        "a fraud warning before the day",
        (disputes.sync_fraud_warning, "present=cents is not None", "present=False"),
    ),
    "only_the_operator_answers_the_bank": (
        "Smart Disputes would answer for an ad that never ran",
        (disputes.prepare_for_deadline, "if dispute.may_be_answered_for_us:", "if False:"),
    ),
    "invoices_are_for_the_bid_plus_tax": (
        _SALE,
        (sales.Sale.line_text.fget, "{self.day}", "some day"),
    ),
    "the_right_card_is_charged": (
        "a new card is saved before the turn",
        (invoices.StripeInvoices.source_to_charge, "if invoice.default_source:", "if False:"),
    ),
    "mails_say_what_is_so": (
        _WINDOW,
        (mail.compose, "money(facts.cents,", "money(facts.cents + 1,"),
    ),
    "advertisers_are_reported_as_they_stand": (
        _ADVERTISER,
        (stripe_events._keep_for_advertiser, "reported.recency > known.recency", "False"),
    ),
    "the_newest_card_is_kept": (
        "a new card is saved before the turn",
        (advertiser.with_card, "reverse=True", "reverse=False"),
    ),
    "activations_follow_their_table": (
        "the winner's file is gone",
        (slot.decide_activation, "(asset_gone, reasons", "(False, reasons"),
    ),
    "visitors_see_what_the_events_say": (
        "a pulled ad is paid for after all",
        (public_ad.paid_creative, "return row.creative\n", "return None\n"),
    ),
    "chargebacks_follow_their_table": (
        "a chargeback comes too late for a reclaim",
        (calendar.last_reclaim, " - HOUR", ""),
    ),
    "cases_have_their_cause": (
        "an invoice with our metadata has no sale",
        (cases.resolved, "if case.is_open:", "if False:"),
    ),
    "closed_cases_stay_closed": (
        "more is repaid than was paid",
        (cases.opened, "if case.dismissed_by and", "if False and"),
    ),
    "lasting_trouble_has_its_case": (
        _SALE,
        (jobs.Job.is_overdue, "return self", "return False and self"),
    ),
    "missed_time_has_its_case": (
        "missed time is refunded in the Dashboard",
        (downtime.report, "missed, gross_cents)", "missed, 2 * gross_cents)"),
    ),
    "bidders_take_turns_in_rank_order": (
        _SALE,
        (auction.best_first, "-b.amount_cents", "b.amount_cents"),
    ),
    "links_give_the_whole_window": (
        _WINDOW,
        (calendar.payment_deadline, "min(longest_window,", "min(2 * longest_window,"),
    ),
    "windows_end_on_time": (
        "a revocation ends the window",
        (payments._obstacle, "if reader.get(revocation) else", "if False else"),
    ),
    "only_payments_in_flight_are_polled": (
        "part is credited and nothing is paid",
        (payments._progress, "if invoice.is_payment_in_flight:", "if True:"),
    ),
    "events_carry_the_right_facts": (
        _RECLAIM,
        (activation.show_house_ad, "reason.text, reason.code", "reason.text"),
    ),
    "each_fact_has_one_event": (
        _RECLAIM,
        (deactivation.deactivate, "effect, amount_cents))", "effect, 1))"),
    ),
    "each_act_has_its_event": (
        "a debt was paid with an ad that never ran",
        (outbox.jobs_after, "PUBLISHED):", "PUBLISHED) and event.details.type != 'cancelled':"),
    ),
    "mails_go_out_at_once_and_once": (
        _WINDOW,
        (advertiser_mail.send_link, "if was_sent and not again:", "if was_sent:"),
    ),
    "each_chargeback_has_its_notices": (
        _RECLAIM,
        (notices.chargeback_notice, "Reason: {dispute.reason}", ""),
    ),
    "each_unsold_day_has_its_notice": (
        "the winner is revoked before the day",
        (deadlines.wake_sagas, "notices.ask_about_house_ad(", "("),
    ),
    "cases_are_told_once_and_in_full": (
        "a fraud warning before the day",
        (messages._template_for, "FRAUD_WARNING) if details.deadline", "FRAUD_WARNING) if False"),
    ),
    "the_trail_tells_of_everything": (
        _SALE,
        (sales.record_invoice, "wiring.audit_log.record_sale(", "("),
    ),
    "auctions_are_reported_as_they_stand": (
        _SALE,
        (auction_report._status, "LIVE if now < slot_end(day)", "LIVE if True"),
    ),
    "requests_get_the_right_answer": (
        "a restore is under way at midnight",
        (Paused.check_can_resume, "if self.restore:", "if False:"),
    ),
    "no_error_is_a_bug": (
        "a fraud warning before the day",
        (deadlines.watch_fraud_warning, 'job.subject.partition("/")', "job.subject"),
    ),
    "failed_executions_are_restarted": (
        "the ad never goes up",
        (execution.Execution.restarted, ">= allowed", ">= 1"),
    ),
    "the_sweep_reports_the_truth": (
        "a fraud warning before the day",
        (metrics.report_sweep, "len(wiring.cases.open_ids())", "7"),
    ),
    "no_job_outlives_its_purpose": (
        "a pulled ad is paid for after all",
        (Dispute.next_look, "if self.is_over or (", "if ("),
    ),
}

MISTAKES = {
    check: (outline, tuple(Edit(*each) for each in edits))
    for check, (outline, *edits) in _MISTAKES.items()
}
