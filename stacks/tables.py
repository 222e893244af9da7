"""The three tables. None can be deleted by a deploy, and each can be restored to the second."""

from typing import cast

from aws_cdk import CfnResource, RemovalPolicy
from aws_cdk import aws_dynamodb as dynamodb
from constructs import Construct

from stacks.settings import DeploySettings


class Tables(Construct):
    def __init__(self, scope: Construct, settings: DeploySettings) -> None:
        super().__init__(scope, "Tables")
        ledger = self._add("LedgerTable", settings.name("ledger"), "pk", "sk", ttl="expires_at")
        # For data requests. Only the few items that have this attribute are in it.
        ledger.add_global_secondary_index(
            index_name="by_user",
            partition_key=_text_attribute("indexed_under"),
            projection_type=dynamodb.ProjectionType.KEYS_ONLY,
        )
        self.with_history = [
            ledger,
            self._add("DailyTable", settings.name("daily_spotlight"), "pk", "sk", ttl="expires_at"),
        ]
        self._add("IdempotencyTable", settings.name("idempotency"), "id", None, ttl="expiration")

    def _add(
        self, logical_id: str, name: str, key: str, sort_key: str | None, ttl: str
    ) -> dynamodb.Table:
        table = dynamodb.Table(
            self,
            logical_id,
            table_name=name,
            partition_key=_text_attribute(key),
            sort_key=_text_attribute(sort_key) if sort_key else None,
            time_to_live_attribute=ttl,
            billing_mode=dynamodb.BillingMode.PAY_PER_REQUEST,
            removal_policy=RemovalPolicy.RETAIN,
            deletion_protection=True,
            point_in_time_recovery_specification=dynamodb.PointInTimeRecoverySpecification(
                point_in_time_recovery_enabled=True
            ),
        )
        # Fixed, so that moving this construct cannot make CloudFormation replace the table.
        cast(CfnResource, table.node.default_child).override_logical_id(logical_id)
        return table


def _text_attribute(name: str) -> dynamodb.Attribute:
    return dynamodb.Attribute(name=name, type=dynamodb.AttributeType.STRING)
