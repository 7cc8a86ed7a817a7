"""Readies the recommended search models for the tests. Usage: get_search_models.py FOLDER.

The reranker is converted from its safetensors, which every mirror of the hub has.
"""

import sys
from pathlib import Path

import bert_to_onnx
import httpx

from workbench.models import model_files
from workbench.models.search_models import RECOMMENDED

embedding, reranker = (Path(sys.argv[1], role) for role in RECOMMENDED)
if not embedding.exists():
    model_files.download(RECOMMENDED["embedding"], embedding, lambda *_: None)
if not (reranker / "model.onnx").exists():
    reranker.mkdir(exist_ok=True)
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        url = f"{model_files.hub()}/{RECOMMENDED['reranker']}/resolve/main/{name}"
        (reranker / name).write_bytes(httpx.get(url, follow_redirects=True, timeout=300).raise_for_status().content)
    bert_to_onnx.convert(reranker)
