"""Reads a scanned page with RapidOCR, which the `ocr` extra installs together with its models."""

import statistics
import threading
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from workbench.library.readers.pdf_lines import Run, lines_of
from workbench.library.readers.pdfium_lock import PDFIUM_LOCK
from workbench.library.readers.reading import Unreadable

HOW_TO_INSTALL = 'install the OCR extra (pip install ".[ocr]") and add it again'

_LONG_SIDE = 2000  # Pixels: 180 to the inch on a letter page, and the most that the detector takes.
_LINES_TRIED = 5
_ENGINE_LOCK = threading.Lock()  # The engine keeps each call's options on itself.


def is_installed() -> bool:
    return find_spec("rapidocr") is not None


def read_page(document: Any, index: int, alive: Callable[[], None]) -> list[Run]:
    with _ENGINE_LOCK:
        engine = _engine()
        image, scale = _rendered(document, index)
        image = _upright(engine, image)
        alive()
        found = engine(image, use_det=True, use_cls=False, use_rec=True)
    return _runs(found.boxes / scale, found.txts, len(image) / scale) if getattr(found, "txts", None) else []


@cache
def _engine() -> Any:
    try:
        import rapidocr

        # Left to find its own models, it would download any that it misses.
        folder = Path(rapidocr.__file__).parent / "models"
        models = {f"{part}.model_path": str(max(folder.glob(f"*_{part.lower()}_*.onnx"))) for part in ("Det", "Rec")}
        return rapidocr.RapidOCR(params={"Global.log_level": "critical", **models})
    except (ImportError, OSError, ValueError) as error:
        raise Unreadable(f"it is a scan, and OCR does not start ({error}); {HOW_TO_INSTALL}") from None


def _rendered(document: Any, index: int) -> tuple[Any, float]:
    with PDFIUM_LOCK:
        page = document[index]
        try:
            scale = _LONG_SIDE / max(page.get_size())
            bitmap = page.render(scale=scale)
            image = bitmap.to_numpy()[:, :, :3].copy()
            bitmap.close()
        finally:
            page.close()
    return image, scale


def _upright(engine: Any, image: Any) -> Any:
    """The shape of the lines shows a page on its side, and reading a few both ways shows which way is up."""
    import numpy

    boxes = getattr(engine(image[::2, ::2].copy(), use_det=True, use_cls=False, use_rec=False), "boxes", None)
    if boxes is None:
        return image
    corners = [(2 * box.min(axis=0).astype(int), 2 * box.max(axis=0).astype(int)) for box in boxes]
    crops = [image[top:bottom, left:right] for (left, top), (right, bottom) in corners]
    turns = int(sum(crop.shape[0] - crop.shape[1] for crop in crops) > 0)
    crops = sorted(
        (numpy.rot90(crop, turns) for crop in crops if crop.size), key=lambda crop: crop.shape[0] - crop.shape[1]
    )

    def legibility(flip: int) -> float:
        pieces = (numpy.rot90(crop[:, : 12 * len(crop)], flip).copy() for crop in crops[:_LINES_TRIED])
        return sum(sum(engine(piece, use_det=False, use_cls=False, use_rec=True).scores) for piece in pieces)

    return numpy.rot90(image, turns + (2 if legibility(2) > legibility(0) else 0)).copy()


def _runs(boxes: Any, texts: list[str], page_height: float) -> list[Run]:
    """A box is four corners, clockwise from the top left."""
    slopes = [(box[1][1] - box[0][1]) / (box[1][0] - box[0][0]) for box in boxes if box[1][0] - box[0][0] > 100]
    skew = statistics.median(slopes) if slopes else 0
    heights = [box[3][1] - box[0][1] for box in boxes]
    usual = statistics.median(heights)
    runs = []
    for box, height, text in zip(boxes, heights, texts, strict=True):
        x, y = box.mean(axis=0)
        # A box's height varies with the letters in it, so only a great difference is one of size.
        size = 0.8 * (height if height > 1.45 * usual else usual)
        left, right = box[:, 0].min() + skew * y + size / 5, box[:, 0].max() + skew * y - size / 5
        if text.strip() and right > left:
            runs.append(Run(text.strip(), float(left), float(right), float(y - skew * x), round(float(size), 1)))
    runs = [run for line in lines_of(runs) for run in line.runs]
    for order, run in enumerate(runs):
        run.order, run.depth = order, run.y / page_height
    return runs
