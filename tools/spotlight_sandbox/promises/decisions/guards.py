"""Which check of a decision guards which promise, and when it applies."""

from spotlight_sandbox.promises.decisions import (
    answers,
    balances,
    case_mails,
    cases,
    deadlines,
    documents,
    events,
    invoices,
    lost_days,
    mails,
    missed_time,
    missing_cases,
    notes,
    notices,
    orders,
    requests,
    restoring,
    slot,
    trail,
    turn_order,
    upkeep,
)
from spotlight_sandbox.promises.decisions.story_world import Checks

# True in a lull and at the end, whatever has been lost and restored.
OUTCOMES: Checks = {
    "P3": [restoring.nothing_known_goes_backwards, restoring.hours_without_a_row_have_their_case],
    "P5": [notes.cancelled_sales_are_repaid_at_once],
    "P6": [
        notes.notes_are_of_the_right_kind,
        invoices.replacements_charge_nobody,
        orders.repayments_are_as_ordered,
        orders.no_money_moves_in_a_pause,
    ],
    "P7": [documents.documents_are_filed_and_labelled],
    "P9": [
        missing_cases.causes_have_their_case,
        cases.closed_cases_stay_closed,
        orders.only_the_operator_answers_the_bank,
    ],
    "P10": [invoices.invoices_are_for_the_bid_plus_tax, invoices.the_right_card_is_charged],
    "P11": [
        mails.mails_say_what_is_so,
        answers.advertisers_are_reported_as_they_stand,
        answers.the_newest_card_is_kept,
    ],
}

# How it came about. What ran on damaged tables may have decided, and told, a second time.
COURSE: Checks = {
    "P1": [slot.activations_follow_their_table, slot.visitors_see_what_the_events_say],
    "P3": [restoring.a_fresh_copy_brings_every_item_back],
    "P8": [slot.chargebacks_follow_their_table],
    "P9": [
        cases.cases_have_their_cause,
        missing_cases.lasting_trouble_has_its_case,
        missed_time.missed_time_has_its_case,
    ],
    "P10": [
        turn_order.bidders_take_turns_in_rank_order,
        deadlines.links_give_the_whole_window,
        deadlines.windows_end_on_time,
        deadlines.only_payments_in_flight_are_polled,
    ],
    "P11": [
        events.events_carry_the_right_facts,
        events.each_fact_has_one_event,
        events.each_act_has_its_event,
        lost_days.lost_days_have_their_true_reason,
        mails.mails_go_out_at_once_and_once,
        notices.each_chargeback_has_its_notices,
        notices.each_unsold_day_has_its_notice,
        case_mails.cases_are_told_once_and_in_full,
        trail.the_trail_tells_of_everything,
        answers.auctions_are_reported_as_they_stand,
    ],
}

AT_THE_END: Checks = {
    "P6": [balances.kept_and_booked_are_as_defined],
    "P9": [
        requests.requests_get_the_right_answer,
        upkeep.no_error_is_a_bug,
        upkeep.failed_executions_are_restarted,
        upkeep.the_sweep_reports_the_truth,
        upkeep.no_job_outlives_its_purpose,
    ],
}

WHILE_DAMAGED: Checks = {"P2": [restoring.no_forbidden_ad_is_served_during_a_restore]}
