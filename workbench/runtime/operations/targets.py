"""What a query's `within` names."""

from collections.abc import Sequence

from workbench.errors import WorkbenchError, WrongCall
from workbench.library.library import find, named
from workbench.providers.collection import CollectionProvider
from workbench.providers.provider import Provider
from workbench.runtime.context import Reach
from workbench.store.collections import Collection

NOTHING_TO_SEARCH = (
    "There is nothing to search yet. Add documents with `workbench add PATH --collection NAME` or "
    "File > Add Documents, choose a web search with `workbench providers` or Library > Search Services, "
    "or use the starter collection with `--in python-docs`."
)


def collection_named(reach: Reach, name: str) -> Collection:
    try:
        return named(name, reach.collections)
    except WrongCall as unknown:
        if find(name, reach.store.collections.all()):
            raise WorkbenchError(
                f"This session was not given the collection '{name}'. Tick it in the Library, or pass --in {name}."
            ) from None
        chosen = ", ".join(reach.services.choices)
        raise WrongCall(f"{unknown} The search services are: {chosen}." if chosen else str(unknown)) from None


def providers_for(reach: Reach, within: Sequence[str]) -> list[Provider]:
    if within:
        each = (provider for name in within for provider in _named(reach, name))
        return list({(provider.kind, provider.name): provider for provider in each}.values())
    if not reach.collections_were_given and (services := reach.services.by_default()):
        return list(services)
    if not reach.collections:
        raise WorkbenchError(NOTHING_TO_SEARCH)
    return [_provider(reach, collection) for collection in reach.collections]


def _named(reach: Reach, name: str) -> Sequence[Provider]:
    """A collection comes first, so that a new service never takes over a pipeline's name for one."""
    is_collection = find(name, reach.store.collections.all()) is not None
    return (not is_collection and reach.services.named(name)) or [_provider(reach, collection_named(reach, name))]


def _provider(reach: Reach, collection: Collection) -> Provider:
    reach.note_reading(collection)
    return CollectionProvider(reach.library, collection)
