"""The `spec` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from forwardcheck.cli.common import StoreOption, ledger_of, say
from forwardcheck.errors import InputError

if TYPE_CHECKING:
    from forwardcheck.specs.schema import Spec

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
        say(f"{name:<{max(map(len, rows))}}  {spec.hash[:12]}  {state:<21}  {spec.title}")


@app.command()
def show(name: str, store: StoreOption = None) -> None:
    """Print a spec's TOML: as the store froze it, or else as shipped."""
    from forwardcheck.record.freezing import last_day_before_now
    from forwardcheck.specs.catalog import load_spec, spec_text, to_toml

    known = _registered(store)
    if name not in known:
        load_spec(name, known, last_day_before_now)
    typer.echo((to_toml(known[name]) if name in known else spec_text(name)).rstrip())


@app.command()
def new(
    name: str,
    parent: Annotated[str | None, typer.Option("--from", help="A spec to copy.")] = None,
    joins: Annotated[str | None, typer.Option(help="A spec whose forecasters yours is to meet.")] = None,
    store: StoreOption = None,
) -> None:
    """Write NAME.toml for you to change: a copy of another spec, or a short one that joins it."""
    from forwardcheck.specs.catalog import derived, load_spec, require_free_name, to_toml
    from forwardcheck.specs.joining import joining_text

    if bool(parent) == bool(joins):
        raise InputError("Give either --from SPEC or --joins SPEC.")
    other = _registered(store).get(str(parent or joins)) or load_spec(str(parent or joins))
    require_free_name(name, other)
    text = joining_text(name, other) if joins else to_toml(derived(other, name))
    path = Path(f"{name}.toml")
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
    say(f"{name} is retired.")


def _registered(store: str | None) -> dict[str, "Spec"]:
    from forwardcheck.record.freezing import registrations
    from forwardcheck.record.opening import open_ledger
    from forwardcheck.settings import load_settings

    return {name: each.spec for name, each in registrations(open_ledger(load_settings(store=store))).items()}
