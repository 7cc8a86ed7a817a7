"""The words for a refused key, a spent quota and a refused query."""

from workbench.errors import ServiceError
from workbench.providers.service import OutOfOrder, Service
from workbench.providers.services.hits import line

SETTINGS = "Library > Search Services"


def wrong_key(service: Service) -> OutOfOrder:
    ways = f"in {SETTINGS} or with `workbench providers use {service.name} --key`, or set {service.key_variables[0]}"
    return OutOfOrder(f"it refused the key; enter a valid one {ways}")


def spent(what: str) -> OutOfOrder:
    return OutOfOrder(f"{what} is used up; raise it with the service, or choose another service")


def spent_without_key(service: Service, what: str) -> OutOfOrder:
    return OutOfOrder(
        f"{what} is used up; run again later, or get a key at {service.key_page} and enter it in {SETTINGS}"
    )


def bad_query(said: object) -> ServiceError:
    """For a query that the service will never take."""
    reason = line(said)[:200].rstrip(".")
    return ServiceError(f"it refused the query{f' ({reason})' * bool(reason)}; reword it", lasting=True)
