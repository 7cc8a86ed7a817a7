"""Checks of this machine and of the chosen model."""

import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal

from workbench import system_libraries
from workbench.app.workbench import Workbench
from workbench.errors import ServiceError, WorkbenchError
from workbench.evidence.run import counted
from workbench.models.chat import Chat
from workbench.models.endpoint import Endpoint, has_keyring
from workbench.models.search_models import RECOMMENDED, Role
from workbench.runtime.stopping import Stop

_LAYERS = {
    "resource limits": "bound time, memory and file size",
    "Landlock": "keeps your files out of a pipeline's reach",
    "seccomp": "allows no network and no other program",
}


@dataclass(frozen=True, slots=True)
class Finding:
    subject: str
    verdict: Literal["ok", "note", "problem"]
    detail: str


def missing_layers(workbench: Workbench) -> dict[str, str]:
    try:
        sandbox = workbench.sandboxes.take(workbench.limits)
    except WorkbenchError as error:
        return dict.fromkeys(_LAYERS, str(error))
    sandbox.close()
    return sandbox.missing_layers


def try_model(endpoint: Endpoint) -> Finding:
    began = time.monotonic()
    try:
        Stop().wait(Chat(endpoint).complete([{"role": "user", "content": "Say OK."}], max_tokens=16))
    except ServiceError as error:
        return Finding("Model", "problem", str(error))
    return Finding(
        "Model", "ok", f"{endpoint.model} at {endpoint.address} answered in {time.monotonic() - began:.1f} s."
    )


def examine(workbench: Workbench) -> Iterator[Finding]:
    missing = missing_layers(workbench)
    for layer, purpose in _LAYERS.items():
        yield Finding(f"Sandbox: {layer}", "problem" if layer in missing else "ok", missing.get(layer, purpose))
    yield _qt()
    if endpoint := workbench.settings.chosen_model():
        yield try_model(endpoint)
    else:
        yield Finding("Model", "note", "None is chosen, so pipelines come from a template. Choose one in Settings.")
    if has_keyring():
        yield Finding("Keyring", "ok", "holds the key that you enter in Settings")
    else:
        yield Finding("Keyring", "note", "None was found. Give a key in OPENAI_API_KEY.")
    sizes = workbench.store.collections.sizes()
    names = [f"{c.name} ({counted(sizes.get(c.id, 0), 'document')})" for c in workbench.store.collections.all()]
    yield from _services(workbench)
    yield Finding("Collections", "ok" if names else "note", ", ".join(names) or "None yet. See `workbench add`.")
    yield from (_search_model(workbench, role) for role in RECOMMENDED)
    ocr = "reads scanned PDFs" if find_spec("rapidocr") else "Not installed, so scans are skipped. See docs/files.md."
    yield Finding("OCR", "ok" if find_spec("rapidocr") else "note", ocr)
    yield Finding("Data", "ok", str(workbench.home))


def _services(workbench: Workbench) -> Iterator[Finding]:
    from workbench.app import services

    view = services.services_view(workbench)
    for service in (service for service in view.services if service.chosen):
        [(_, worked, detail)] = services.check(workbench, service.name, services.choice_of(service))
        yield Finding(f"Service: {service.name}", "ok" if worked else "problem", f"{detail}. {service.terms}")
    if not any(service.chosen for service in view.services):
        yield Finding("Services", "note", "None is chosen, so there is no web search. See `workbench providers`.")
    yield from (Finding("Services", "note", problem) for problem in view.problems)


def _search_model(workbench: Workbench, role: Role) -> Finding:
    models, subject = workbench.library.models, f"Search: {role} model"
    try:
        if (model := models.get(role)) is None:
            return Finding(subject, "note", f"None is chosen. `workbench models --{role} default` downloads one.")
        model.embedder() if role == "embedding" else model.reranker()
    except WorkbenchError as error:
        return Finding(subject, "problem", str(error))
    return Finding(subject, "ok", models.name(role))


def _qt() -> Finding:
    display = system_libraries.has_display()
    if absent := system_libraries.missing(system_libraries.QT):
        detail = f"Missing {', '.join(library.file for library in absent)}. {system_libraries.advice(absent)}"
        return Finding("Qt", "problem" if display else "note", detail)
    # In another process, because only the window may load Qt.
    probe = "from PySide6 import QtCore, QtWidgets; print(QtCore.qVersion())"
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=False)
    if loaded.returncode:
        return Finding("Qt", "problem", f"It does not load: {loaded.stderr.strip().rpartition(chr(10))[2]}")
    return Finding("Qt", "ok", f"{loaded.stdout.strip()} loads{'' if display else ', but there is no display'}")
