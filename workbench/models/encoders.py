"""Embedding models and cross-encoders, run by onnxruntime from a folder in the layout of the model hubs."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from workbench.errors import WorkbenchError
from workbench.models.model_files import weights_in

Vectors = NDArray[np.float32]

_TOKENS_A_BATCH = 2048  # Larger batches leave the processor's cache, and are slower.
_EMBEDDING_TOKENS = 256
_PAIR_TOKENS = 384
_UNRELATED = (
    "The tenant shall give a month's notice before leaving.",
    "Knead the dough, and let it rise in a warm place.",
    "The compiler rejects a variable that is never assigned.",
    "Patients with asthma were followed for two years.",
    "A late goal decided the cup final.",
    "Glaciers carved these valleys during the last ice age.",
)


def _settings(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}


class _Encoder:
    def __init__(self, folder: Path, max_tokens: int) -> None:
        self._folder = folder
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # Spinning threads would take the cores from the window and the sandbox between batches.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        weights = weights_in(folder)
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # Both libraries raise plain Exceptions from native code.
            raise self._unusable(error) from error
        self._truncation = Truncation(max_tokens)

    def _unusable(self, cause: object) -> WorkbenchError:
        return WorkbenchError(
            f"The model in {self._folder} cannot be used: {str(cause)[:300].rstrip('.')}. Choose it again, or another."
        )

    def _run(self, inputs: Sequence[str | tuple[str, str]]) -> Iterator[tuple[list[int], Vectors, NDArray[np.int64]]]:
        """Each batch's positions, output and mask. Texts of like length share a batch, so that little is padding."""
        encoded = self._tokenizer.encode_batch(inputs, padding=None, truncation=self._truncation)
        waiting = sorted(range(len(encoded)), key=lambda position: -len(encoded[position]))
        names = [one.name for one in self._session.get_inputs()]
        start = 0
        while start < len(waiting):
            width = max(1, len(encoded[waiting[start]]))
            batch = waiting[start : start + max(1, _TOKENS_A_BATCH // width)]
            start += len(batch)
            ids, types, mask = np.zeros((3, len(batch), width), np.int64)
            for row, position in enumerate(batch):
                one = encoded[position]
                ids[row, : len(one)], types[row, : len(one)], mask[row, : len(one)] = one.ids, one.type_ids, 1
            feed = {"input_ids": ids, "token_type_ids": types, "attention_mask": mask}
            try:
                yield batch, self._session.run(None, {name: feed[name] for name in names})[0], mask
            except Exception as error:
                raise self._unusable(error) from error


class Embedder(_Encoder):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, _EMBEDDING_TOKENS)
        self._first_token = _settings(folder / "1_Pooling" / "config.json").get("pooling_mode_cls_token", False)
        prompts = _settings(folder / "config_sentence_transformers.json").get("prompts") or {}
        self._query_prompt = prompts.get("query") or ""
        self._passage_prompt = prompts.get("passage") or prompts.get("document") or ""
        passages = self.passages(_UNRELATED)
        self.size = passages.shape[-1]
        if passages.ndim != 2 or self.size < 8:
            raise self._unusable("it gives scores and not vectors, so it is probably a reranker")
        # Some models put unrelated texts at 0 and others at 0.7.
        cosines = self.queries(_UNRELATED) @ passages.T
        self._unrelated = float(cosines[~np.eye(len(cosines), dtype=bool)].mean())

    def closeness(self, cosines: Vectors) -> Vectors:
        """0 for unrelated texts and 1 for equal ones, whatever the model."""
        return (cosines - self._unrelated) / (1 - self._unrelated)

    def queries(self, texts: Sequence[str]) -> Vectors:
        return self._embed([self._query_prompt + text for text in texts])

    def passages(self, texts: Sequence[str]) -> Vectors:
        return self._embed([self._passage_prompt + text for text in texts])

    def _embed(self, texts: Sequence[str]) -> Vectors:
        rows: dict[int, Vectors] = {}
        for positions, output, mask in self._run(texts):
            if output.ndim == 3:
                output = output[:, 0] if self._first_token else (output * mask[:, :, None]).sum(axis=1)
            rows.update(zip(positions, output, strict=True))
        return unit(np.array([rows[position] for position in range(len(texts))], np.float32))


class Reranker(_Encoder):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, _PAIR_TOKENS)
        if next(self._run([("question", "passage")]))[1].shape not in ((1,), (1, 1)):
            raise self._unusable("it does not give one score for a pair of texts, so it is no cross-encoder")

    def logits(self, question: str, passages: Sequence[str], check: Callable[[], None] = lambda: None) -> list[float]:
        scores = np.zeros(len(passages))
        for positions, output, _ in self._run([(question, passage) for passage in passages]):
            scores[positions] = output.reshape(-1)
            check()
        return scores.tolist()


def unit(vectors: Vectors) -> Vectors:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
