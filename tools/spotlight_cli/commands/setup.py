"""`spotlight setup`: store the secrets and register the Stripe webhook. Safe to repeat."""

import json
import os
from enum import StrEnum
from typing import Annotated

import typer

from spotlight_cli.connection import Connection, Env, EnvFile, Problem, connect
from spotlight_cli.terminal import Yes, confirm

app = typer.Typer(add_completion=False)

_MIN_EVENTS_KEY_LENGTH = 16


class Rotatable(StrEnum):
    STRIPE_KEY = "stripe-key"
    WEBHOOK = "webhook"
    INVOICE_KEYS = "invoice-keys"
    CREATIVE_KEYS = "creative-keys"
    EVENTS_KEY = "events-key"
    BOOKKEEPER_KEYS = "bookkeeper-keys"


Rotate = Annotated[
    list[Rotatable] | None, typer.Option(help="Replace this secret even though it is stored.")
]


@app.command()
def setup(
    env: Env = None, env_file: EnvFile = None, rotate: Rotate = None, yes: Yes = False
) -> None:
    """Store the secrets that are missing, and register the Stripe webhook.

    It asks for each value, unless its variable is set: STRIPE_API_KEY, R2_INVOICE_ACCESS_KEY_ID,
    R2_INVOICE_SECRET_ACCESS_KEY, R2_CREATIVE_ACCESS_KEY_ID, R2_CREATIVE_SECRET_ACCESS_KEY,
    and for --rotate events-key, SPOTLIGHT_EVENTS_KEY. For --rotate bookkeeper-keys they are
    STRIPE_BOOKKEEPER_API_KEY, R2_BOOKKEEPER_ACCESS_KEY_ID and R2_BOOKKEEPER_SECRET_ACCESS_KEY.
    """
    from spotlight_cli.deployment.webhook import register_webhook

    replace = rotate or []
    with connect(env, env_file) as system:
        settings = system.wiring.settings
        if Rotatable.EVENTS_KEY in replace and not settings.events_key_secret:
            raise Problem(f"{system.env} has no events_url. Set it in cdk.json and deploy first.")
        _stripe_key(system, Rotatable.STRIPE_KEY in replace, yes)
        _r2_keys(system, "invoice", settings.invoice_keys_secret, Rotatable.INVOICE_KEYS in replace)
        _r2_keys(
            system, "creative", settings.creative_keys_secret, Rotatable.CREATIVE_KEYS in replace
        )
        typer.echo(f"Webhook: {register_webhook(system, Rotatable.WEBHOOK in replace)}")
        if settings.events_key_secret:
            _events_key(system, settings.events_key_secret, Rotatable.EVENTS_KEY in replace)
        if Rotatable.BOOKKEEPER_KEYS in replace:
            _bookkeeper_keys(system)
        typer.echo(f"Next: {system.here('spotlight doctor')}")


def _stripe_key(system: Connection, replace: bool, yes: bool) -> None:
    from spotlight.adapters.dynamodb import keys
    from spotlight_cli.deployment.secrets import read_secret, store_secret
    from spotlight_cli.deployment.webhook import find_endpoints, signing_secret

    wiring = system.wiring
    name, mode = wiring.settings.stripe_key_secret, wiring.settings.stripe_mode
    if (old_key := read_secret(system, name)) and not replace:
        typer.echo("Stripe key: kept")
        return
    key = _ask("STRIPE_API_KEY", f"Stripe {mode} key")
    if not key.startswith((f"sk_{mode}_", f"rk_{mode}_")):
        raise Problem(f"{system.env} needs a {mode} key: sk_{mode}_… or rk_{mode}_…")
    # Tried first, so that a slip cannot replace a key that works.
    candidate = wiring.stripe_with(lambda: key)
    secret = signing_secret(system)
    current, others = find_endpoints(system, secret, candidate)
    if old_key and secret and not (current or others):
        # With a bound invoice, another account's key has just been refused.
        binding = wiring.store.get(keys.environment())
        if not (binding and binding.invoice_id):
            confirm(
                f"This key does not see the webhook endpoint of {system.env}, so it may belong to"
                " another Stripe account.",
                "Only that account's customers could then pay, and the first invoice would tie"
                f" {system.env} to it for good.",
                yes=yes,
            )
    store_secret(system, name, key)
    typer.echo("Stripe key: stored")


def _r2_keys(system: Connection, bucket: str, name: str, replace: bool) -> None:
    from spotlight_cli.deployment.secrets import read_secret, store_secret

    label = f"R2 keys of the {bucket} bucket"
    if read_secret(system, name) and not replace:
        typer.echo(f"{label}: kept")
        return
    store_secret(system, name, _ask_for_r2_keys(bucket, label))
    typer.echo(f"{label}: stored")


def _bookkeeper_keys(system: Connection) -> None:
    from spotlight_cli.deployment.bookkeeper_keys import store_bookkeeper_keys

    key = _ask("STRIPE_BOOKKEEPER_API_KEY", "Read-only Stripe key")
    r2_keys = _ask_for_r2_keys("bookkeeper", "Read-only R2 keys of the invoice bucket")
    store_bookkeeper_keys(system, key, r2_keys)
    typer.echo("The bookkeeper's keys: stored")


def _ask_for_r2_keys(whose: str, label: str) -> str:
    keys = {
        field: _ask(f"R2_{whose}_{field}".upper(), f"{label}, {field.replace('_', ' ')}")
        for field in ("access_key_id", "secret_access_key")
    }
    return json.dumps(keys)


def _events_key(system: Connection, name: str, replace: bool) -> None:
    from spotlight_cli.deployment.events_key import authorize_connection
    from spotlight_cli.deployment.secrets import read_secret, store_secret

    kept = None if replace else read_secret(system, name)
    key = kept or _ask("SPOTLIGHT_EVENTS_KEY", "Key that events_url expects")
    if len(key) < _MIN_EVENTS_KEY_LENGTH:
        raise Problem(f"The events key needs {_MIN_EVENTS_KEY_LENGTH} characters or more.")
    store_secret(system, name, key)
    # Also for a key that is kept, which finishes a rotation that was cut short.
    header = authorize_connection(system, name, key)
    outcome = "kept" if kept else "stored"
    typer.echo(f"Events key: {outcome} in the secret {name}, and sent as {header}")


def _ask(variable: str, prompt: str) -> str:
    """Never an option: a command line shows in the shell's history and the process list."""
    value = os.environ.get(variable)
    if not value and not os.isatty(0):
        raise Problem(f"Set {variable}, or run this in a terminal to be asked for it.")
    value = (value or typer.prompt(prompt, hide_input=True)).strip()
    if not (value and value.isascii() and value.isprintable()) or " " in value:
        raise Problem(f"{prompt}: a key is one word of ASCII characters.")
    return value
