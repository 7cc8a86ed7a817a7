"""The commands that choose and test search services."""

import enum
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli.opening import opened
from workbench.errors import WrongCall

if TYPE_CHECKING:
    from workbench.app.views import ServiceView

providers = typer.Typer(rich_markup_mode=None)

_WHEN_HELP = "always: when a search names none. named: only with within=. fallback: when another of its kind fails."
_WHEN_WORDS = {"always": "used by default", "named": "used when named", "fallback": "used as a fallback"}


class When(enum.StrEnum):
    always = "always"
    named = "named"
    fallback = "fallback"


def _state(view: "ServiceView") -> str:
    keys = {"needed": "needs a key", "optional": "works without a key", "none": "no key"}
    key = "key saved" if view.key_source == "saved" else f"key in {view.key_source}" if view.key_source else ""
    return f"{_WHEN_WORDS[view.when] if view.chosen else 'not chosen'}; {key or keys[view.key]}"


@providers.callback(invoke_without_command=True)
def list_providers(context: typer.Context) -> None:
    """List the search services, or use, drop or test one. None is contacted until you choose it."""
    if context.invoked_subcommand:
        return
    from workbench.app.services import services_view
    from workbench.terminal import say

    with opened() as workbench:
        view = services_view(workbench)
        for service in view.services:
            say(f"{service.name:11} {service.kind}; {_state(service)}\n{'':11} {service.terms}")
        for problem in view.problems:
            say(problem, aside=True)
        if not any(service.chosen for service in view.services):
            say(f"\nTo search the web with no key: workbench providers use {view.services[0].name}")


@providers.command()
def use(
    name: str,
    when: Annotated[When | None, typer.Option(help=_WHEN_HELP)] = None,
    url: Annotated[str | None, typer.Option(help="Its address, if not the usual one.")] = None,
    rate: Annotated[float | None, typer.Option(help="Requests a second, if your plan allows another.")] = None,
    contact: Annotated[str | None, typer.Option(help="Your mail address, for the services that ask.")] = None,
    key: Annotated[bool, typer.Option("--key", help="Read a key from the terminal or standard input.")] = False,
) -> None:
    """Choose a service. Queries will be sent to it."""
    import msgspec

    from workbench.providers.accounts import Choice, service_named, usual_when
    from workbench.terminal import say

    with opened() as workbench:
        service, accounts = service_named(name), workbench.accounts
        given = {"when": when and when.value, "url": url, "per_second": rate}
        choice = accounts.saved().get(service.name) or Choice(usual_when(service))
        choice = msgspec.structs.replace(
            choice, **{field: value for field, value in given.items() if value is not None}
        )
        lacks_key = service.key == "needed" and not accounts.account(service, choice).key
        variable = next(iter(service.key_variables), "its key's variable")
        if lacks_key and not (key or sys.stdin.isatty()):
            raise WrongCall(
                f"{service.title} needs a key. Set {variable}, or pass --key and give it on standard input."
            )
        entered = None
        if key or lacks_key:
            prompt = f"Key for {service.title}" + f" (from {service.key_page})" * bool(service.key_page)
            entered = (
                typer.prompt(prompt, hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.readline()
            ).strip()
        if contact is not None:
            accounts.set_contact(contact)
        if not accounts.choose(service.name, choice, entered):
            say(f"There is no system keyring here, so the key was not saved. Set {variable} instead.", aside=True)
        say(f"{service.title} is {_WHEN_WORDS[choice.when]}. {service.terms}")
        say(f"Try it with: workbench providers test {service.name}", aside=True)


@providers.command()
def drop(name: str) -> None:
    """Stop using a service, and forget its saved key."""
    from workbench.terminal import say

    with opened() as workbench:
        workbench.accounts.choose(name, None, "")
        say(f"{name} is no longer used.")


@providers.command()
def test(names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...")] = None) -> None:
    """Live checks of the chosen services, or of those named: search, site, phrase, dates, paging and people.

    Each service gets up to six requests, which may be billed.
    """
    from workbench.app.services import check
    from workbench.providers.accounts import Choice, service_named
    from workbench.terminal import say

    failed = False
    with opened() as workbench:
        chosen = workbench.accounts.chosen()
        if not (wanted := [service_named(name).name for name in names or chosen]):
            raise WrongCall("No service is chosen. Name one, or choose one with `workbench providers use NAME`.")
        for name in wanted:
            for what, worked, detail in check(workbench, name, chosen.get(name, Choice()), thorough=True):
                say(f"{'ok' if worked else 'problem':8} {name:11} {what:7} {detail}")
                failed |= not worked
    raise typer.Exit(failed)
