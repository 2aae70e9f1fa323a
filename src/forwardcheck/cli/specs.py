"""The `spec` commands."""

from pathlib import Path
from typing import Annotated

import typer

from forwardcheck.cli.common import StoreOption, ledger_of
from forwardcheck.errors import InputError

app = typer.Typer(help="List, show, copy and retire specs.", no_args_is_help=True, rich_markup_mode=None)


@app.command("list")
def list_specs(store: StoreOption = None) -> None:
    """The shipped specs, and those registered in the store."""
    from forwardcheck.record.freezing import registrations
    from forwardcheck.record.opening import open_ledger
    from forwardcheck.settings import load_settings
    from forwardcheck.specs.catalog import shipped_specs

    rows = {spec.name: (spec, "shipped") for spec in shipped_specs()}
    for name, each in registrations(open_ledger(load_settings(store=store))).items():
        state, entry = ("retired", each.retired) if each.retired else ("registered", each.entry)
        rows[name] = each.spec, f"{state} {entry.time:%Y-%m-%d}"
    for name, (spec, state) in rows.items():
        typer.echo(f"{name:<{max(map(len, rows))}}  {spec.hash[:12]}  {state:<21}  {spec.title}")


@app.command()
def show(name: str, store: StoreOption = None) -> None:
    """Print a spec's TOML: as the store froze it, or else as shipped."""
    typer.echo(_text(name, store).rstrip())


@app.command()
def new(
    name: str,
    parent: Annotated[str, typer.Option("--from", help="The spec to start from.")],
    store: StoreOption = None,
) -> None:
    """Write NAME.toml, a copy of another spec for you to change."""
    from forwardcheck.specs.catalog import derived, parse_spec, to_toml

    text, path = to_toml(derived(parse_spec(_text(parent, store), parent), name)), Path(f"{name}.toml")
    if path.exists():
        raise InputError(f"{path} already exists. Choose another name, or move that file.")
    path.write_text(text, "utf-8")
    typer.echo(path)


@app.command()
def retire(
    name: str, reason: Annotated[str, typer.Option(help="Why.")] = "", store: StoreOption = None
) -> None:
    """Stop forecasting a spec. Its record stays in every later report."""
    from forwardcheck.record.freezing import retire as retire_spec

    retire_spec(ledger_of(store), name, reason)
    typer.echo(f"{name} is retired.")


def _text(name: str, store: str | None) -> str:
    from forwardcheck.record.freezing import registrations
    from forwardcheck.record.opening import open_ledger
    from forwardcheck.settings import load_settings
    from forwardcheck.specs.catalog import parse_spec, spec_text, to_toml

    if registered := registrations(open_ledger(load_settings(store=store))).get(name):
        return to_toml(registered.spec)
    text = spec_text(name)
    parse_spec(text, name)
    return text
