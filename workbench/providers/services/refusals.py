"""The words for a refused key, a spent quota and a refused query."""

from workbench.errors import ServiceError
from workbench.providers.service import OutOfOrder, Service
from workbench.providers.services.hits import line

SETTINGS = "Library > Search Services"


def wrong_key(service: Service) -> OutOfOrder:
    return OutOfOrder(f"it refused the key; enter a valid one in {SETTINGS}, or set {service.key_variables[0]}")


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
