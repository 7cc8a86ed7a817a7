"""A collection's state in words, for the window and the terminal."""

from workbench.app.views import CollectionView
from workbench.app.workbench import Workbench
from workbench.errors import WorkbenchError
from workbench.evidence.run import counted
from workbench.store.collections import Collection

_SKIPPED_LISTED = 5000


def collection_view(workbench: Workbench, collection: Collection) -> CollectionView:
    store, cluster = workbench.store, collection.cluster
    size = store.collections.sizes().get(collection.id, 0)
    facts = [counted(size, "document"), "public" if collection.public else "private", _search(workbench, collection)]
    facts += ["for local models only"] * collection.local_models_only
    if cluster:
        facts.append(f"in the OpenSearch index '{cluster.index}' at {', '.join(cluster.nodes)}")
    files = store.files.all(collection, only_with_skipped=True).values()
    skipped = [(one.name, one.reason) for file in files for one in file.skipped]
    roots = {str(path): finished for path, finished in store.files.roots(collection).items()}
    if not all(roots.values()):
        facts.append("not read to the end")
    read_only = bool(cluster and cluster.fields)
    return CollectionView(
        collection.name, facts, roots, skipped[:_SKIPPED_LISTED], len(skipped), read_only, collection.local_models_only
    )


def _search(workbench: Workbench, collection: Collection) -> str:
    try:
        if (vectors := workbench.library.vectors()) is None:
            return "searched by words"
        ready = workbench.library.has_vectors(collection, vectors)
    except WorkbenchError:
        return "searched by words, as the embedding model cannot be used"
    return "searched by words and meaning" if ready else "searched by words until its vectors are ready"
