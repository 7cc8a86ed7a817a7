"""The commands that fill and tend collections, and choose the search models."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli.opening import opened
from workbench.errors import WorkbenchError, WrongCall

if TYPE_CHECKING:
    from workbench.app.workbench import Workbench
    from workbench.library.intake import Added
    from workbench.library.progress import OnProgress, Progress

_PROGRESS_SECONDS = 3

collections = typer.Typer(rich_markup_mode=None)

Public = Annotated[bool, typer.Option("--public", help="Mark the collection as holding nothing private.")]
_MODEL_HELP = "'default', 'none', a folder, or a model's name on the hub. Naming one from the hub downloads it."
_FIELD_HELP = "For an existing index. The roles are text, title, url, date, authors and doi."


def add(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...")],
    collection: Annotated[str, typer.Option(metavar="NAME", help="The collection to make or add to.")],
    public: Public = False,
) -> None:
    """Index files and folders: PDF, Word, HTML, text, tables, mail, reference exports, and archives of these."""
    from workbench.terminal import say

    with opened() as workbench, _watched() as on_progress:
        known = {existing.name.lower(): existing.public for existing in workbench.store.collections.all()}
        if public and known.get(collection.lower()) is False:
            way_back = f"`workbench collections mark {collection} --private` undoes that."
            say(f"All of '{collection}' is public from now on, and not only these files. {way_back}", aside=True)
        elif known.get(collection.lower()) and not public:
            say(f"'{collection}' is public, so these files are too.", aside=True)
        added = workbench.library.add_paths(collection, paths, public=public, on_progress=on_progress)
        if not added.read:
            _say_skipped(added)
            if collection.lower() not in known:
                workbench.library.remove(added.collection)
            raise WorkbenchError("Nothing was added: no document could be read there.")
        _finish(workbench, added, on_progress)


@collections.callback(invoke_without_command=True)
def list_collections(context: typer.Context) -> None:
    """List the collections, or show, refresh, remove, mark or connect one."""
    if context.invoked_subcommand:
        return
    from workbench.app.collection_views import collection_view
    from workbench.terminal import say

    with opened() as workbench:
        views = [collection_view(workbench, collection) for collection in workbench.store.collections.all()]
        for view in views:
            say(f"{view.name}: {'; '.join(view.facts)}" + f"; {view.skipped_in_all:,} skipped" * bool(view.skipped))
        if not views:
            say("There are no collections yet. Make one with `workbench add PATH --collection NAME`.", aside=True)


@collections.command()
def show(name: str) -> None:
    """What was added to a collection, and what was skipped and why."""
    from workbench.app.collection_views import collection_view
    from workbench.terminal import say

    with opened() as workbench:
        view = collection_view(workbench, workbench.library.named(name))
        say(f"{view.name}: {'; '.join(view.facts)}")
        for path, finished in view.roots.items():
            say(f"Added {path}" + " (not read to the end)" * (not finished))
        for skipped, reason in view.skipped:
            say(f"Skipped {skipped}: {reason}.")
        if more := view.skipped_in_all - len(view.skipped):
            say(f"… and {more:,} more.")


@collections.command()
def refresh(name: str) -> None:
    """Read new and changed files, take out those that have gone, and finish what was cut off."""
    with opened() as workbench, _watched() as on_progress:
        _finish(workbench, workbench.library.refresh(name, on_progress), on_progress)


@collections.command()
def remove(
    name: str, path: Annotated[Path | None, typer.Argument(help="Only this file or folder, as it was added.")] = None
) -> None:
    """Remove a collection, or one path from it. Your files and the evidence of past runs stay."""
    from workbench.terminal import say

    with opened() as workbench:
        if path:
            say(str(workbench.library.remove_path(name, path)))
        else:
            workbench.library.remove(name)
            say(f"Removed '{name}'.")


@collections.command()
def mark(
    name: str,
    local_models_only: Annotated[
        bool | None,
        typer.Option("--local-models-only/--any-model", help="Whether a hosted model may be sent its text."),
    ] = None,
    public: Annotated[bool | None, typer.Option("--public/--private", help="Whether it holds nothing private.")] = None,
) -> None:
    """Mark a collection as public or private, or keep it from hosted models."""
    from workbench.app.collection_views import collection_view
    from workbench.terminal import say

    with opened() as workbench:
        collection = workbench.library.named(name)
        if local_models_only is not None:
            workbench.store.collections.keep_to_local_models(collection, local_models_only)
        if public is not None:
            workbench.store.collections.set_public(collection, public)
        say(f"{collection.name}: {'; '.join(collection_view(workbench, workbench.library.named(name)).facts)}")


@collections.command()
def connect(
    name: str,
    nodes: Annotated[list[str], typer.Argument(metavar="URL...", help="One or more of the cluster's nodes.")],
    index: Annotated[str | None, typer.Option(help="The default is the collection's name.")] = None,
    fields: Annotated[list[str] | None, typer.Option("--field", metavar="ROLE=FIELD", help=_FIELD_HELP)] = None,
    public: Public = False,
) -> None:
    """Let a collection live in OpenSearch: in a new index for `add` to fill, or in one that is already there."""
    from workbench.app.collection_views import collection_view
    from workbench.store.collections import Cluster
    from workbench.terminal import say

    with opened() as workbench:
        if wrong := [field for field in fields or () if "=" not in field]:
            raise WrongCall(f"'--field {wrong[0]}' names no role. Write it as in --field text=body.")
        mapped = {role: field for role, _, field in (pair.partition("=") for pair in fields or ())}
        cluster = Cluster(tuple(nodes), index or name.lower().replace(" ", "-"), mapped)
        view = collection_view(workbench, workbench.library.connect(name, cluster, public=public))
        say(f"{view.name}: {'; '.join(view.facts)}")


def models(
    embedding: Annotated[
        str | None, typer.Option(metavar="MODEL", help=f"For search by meaning: {_MODEL_HELP}")
    ] = None,
    reranker: Annotated[str | None, typer.Option(metavar="MODEL", help=f"For .rerank(): {_MODEL_HELP}")] = None,
) -> None:
    """Show or choose the search models. They run on this machine."""
    from workbench.library.progress import Progress
    from workbench.models.model_files import hub
    from workbench.models.search_models import RECOMMENDED
    from workbench.terminal import say

    with opened() as workbench, _watched() as on_progress:
        chosen = workbench.library.models
        for role, choice in zip(RECOMMENDED, (embedding, reranker), strict=True):
            if choice is not None:
                if chosen.needs_download(name := chosen.resolve(role, choice)):
                    say(f"Downloading {name} from {hub()}", aside=True)
                chosen.choose(role, choice, lambda *sizes: on_progress(Progress.of_bytes(*sizes)))
            way_in = f"none (`workbench models --{role} default` downloads {RECOMMENDED[role]} from {hub()})"
            say(f"{role}: {chosen.name(role) or way_in}")
        for collection in workbench.store.collections.all() if embedding else ():
            workbench.library.make_vectors(collection.name, on_progress)


def _say_skipped(added: "Added") -> None:
    from workbench.terminal import say

    for skipped in added.skipped:
        say(f"Skipped {skipped.name}: {skipped.reason}.", aside=True)


def _finish(workbench: "Workbench", added: "Added", on_progress: "OnProgress") -> None:
    from workbench.terminal import say

    _say_skipped(added)
    say(str(added))
    library = workbench.library
    if (vectors := library.vectors()) and not library.has_vectors(library.named(added.collection), vectors):
        say("Search by words is ready. Making the vectors for search by meaning.", aside=True)
        library.make_vectors(added.collection, on_progress)


@contextlib.contextmanager
def _watched() -> Iterator["OnProgress"]:
    from workbench.terminal import say

    said = time.monotonic()

    def on_progress(progress: "Progress") -> None:
        nonlocal said
        if time.monotonic() > said + _PROGRESS_SECONDS:
            said = time.monotonic()
            say(str(progress), aside=True)

    try:
        yield on_progress
    except KeyboardInterrupt:
        raise WorkbenchError("Stopped. What was done is kept: give the same command again to go on.") from None
