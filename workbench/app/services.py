"""Setting up search services, for the window and the terminal."""

import os

from workbench.app.views import ServicesView, ServiceView
from workbench.app.workbench import Workbench
from workbench.errors import WrongCall
from workbench.providers import accounts
from workbench.providers.accounts import Choice
from workbench.providers.catalogue import broken_plugins, services
from workbench.providers.chosen import connect
from workbench.providers.service import Account
from workbench.providers.trials import Verdict, try_service
from workbench.runtime.stopping import Stop


def services_view(workbench: Workbench) -> ServicesView:
    chosen, views = workbench.accounts.chosen(), []
    for name, service in services().items():
        choice = chosen.get(name) or Choice(accounts.usual_when(service))
        variable = workbench.accounts.key_variable(service, choice)
        saved = workbench.accounts.saved_key(service, choice)
        views.append(
            ServiceView(
                name=name, title=service.title, kind=service.kind, terms=service.terms, usual_url=service.url,
                key=service.key, key_page=service.key_page, key_source="saved" if saved else variable,
                usual_rate=service.abilities(Account(service.url, saved or variable)).per_second,
                asks_for_contact=service.asks_for_contact, chosen=name in chosen, when=choice.when, url=choice.url,
                per_second=choice.per_second,
            )
        )  # fmt: skip
    problems = [f"The plug-in {name} was left out: {why}" for name, why in broken_plugins().items()]
    if accounts.VARIABLE in os.environ:
        problems.append(f"{accounts.VARIABLE} is set, and decides which of these are used.")
    return ServicesView(views, workbench.accounts.contact, problems)


def choice_of(view: ServiceView) -> Choice:
    return Choice(view.when, view.url, view.per_second)


def check(
    workbench: Workbench, name: str, choice: Choice, key: str | None = None, *, thorough: bool = False
) -> list[Verdict]:
    service = accounts.service_named(name)
    try:
        connection = connect(workbench.accounts, service.name, choice, key)
    except WrongCall as problem:
        return [("search", False, str(problem).rstrip("."))]

    async def verdicts() -> list[Verdict]:
        try:
            return [verdict async for verdict in try_service(service, connection, thorough=thorough)]
        finally:
            await connection.close()

    return Stop().wait(verdicts())


class ServicesDesk:
    """The services' part of what the window can ask for."""

    def __init__(self, workbench: Workbench) -> None:
        self._workbench = workbench

    def view(self) -> ServicesView:
        return services_view(self._workbench)

    def test(self, view: ServiceView, key: str | None) -> tuple[bool, str]:
        [(_, worked, detail)] = check(self._workbench, view.name, choice_of(view), key)
        return worked, f"{detail[:1].upper()}{detail[1:]}."

    def save(self, changed: list[tuple[ServiceView, str | None]], contact: str) -> bool:
        """Returns False if there was a key that no keyring took."""
        chosen = self._workbench.accounts
        for view in (view for view, _ in changed if view.chosen):  # So that a mistake in one saves none.
            chosen.account(accounts.service_named(view.name), choice_of(view))
        chosen.set_contact(contact)
        kept = [chosen.choose(view.name, choice_of(view) if view.chosen else None, key) for view, key in changed]
        return all(kept)
