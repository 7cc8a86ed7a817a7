"""The words for a service that will answer nothing more in this run."""

from workbench.providers.service import OutOfOrder, Service

SETTINGS = "Library > Search Services"


def wrong_key(service: Service) -> OutOfOrder:
    return OutOfOrder(f"it refused the key; enter a valid one in {SETTINGS}, or set {service.key_variables[0]}")


def spent(what: str) -> OutOfOrder:
    return OutOfOrder(f"{what} is used up; raise it with the service, or choose another service")


def spent_without_key(service: Service, what: str) -> OutOfOrder:
    return OutOfOrder(
        f"{what} is used up; run again later, or get a key at {service.key_page} and enter it in {SETTINGS}"
    )
