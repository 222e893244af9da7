"""A measured figure, and the targets that some of them have."""

from dataclasses import dataclass

MAX_ALLOWED = {
    "webhook_cold_vs_conventional": 0.25,
    "webhook_cold_vs_precompiled": 0.60,
    "webhook_peak_mib": 55,
    "chargeback_cold_starts": 2,
    "chargeback_stripe_calls": 4,
    "chargeback_aws_calls": 18,
    "chargeback_total_stripe_calls": 12,
    "auction_transitions": 12,
    "auction_stripe_calls": 8,
    "public_table_round_trips": 1,
    "sweep_reads_10y_vs_1d": 1.1,
    "sweep_100k_events_peak_mib": 150,
    "monthly_stripe_reads": 3_600,
    "books_month_requests_10y_vs_1y": 1.1,
    "handover_10k_vs_1k": 11,
    "demo_seconds": 5,
    "burst_disputes_without_one_note": 0,
    "burst_webhooks_lost": 0,
}
MIN_ALLOWED = {"explore_runs_per_second": 5}


@dataclass(frozen=True)
class Figure:
    key: str
    value: float
    note: str = ""

    @property
    def target(self) -> str:
        if self.key in MAX_ALLOWED:
            return f"at most {MAX_ALLOWED[self.key]}"
        return f"at least {MIN_ALLOWED[self.key]}" if self.key in MIN_ALLOWED else ""

    @property
    def is_missed(self) -> bool:
        value = self.value
        return not MIN_ALLOWED.get(self.key, value) <= value <= MAX_ALLOWED.get(self.key, value)
