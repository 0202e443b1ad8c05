"""A frozen sentence-transformers model. Nothing here imports PyTorch until one is opened."""

from __future__ import annotations

import hashlib
import json
import os
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from docterm.batches import documents
from docterm.batches.containers import as_list
from docterm.runtime.arrays import Array
from docterm.runtime.listener import Listener
from docterm.storage.model_file import NeedsMoreError, State, checked_array

_PROBE = "Où est ma CARTE? It hasn't come in 12 days. Где она, 在哪里"
_PROBE_TOLERANCE = 0.02  # processors and GPUs round differently
_TEXTS_PER_STEP = 512
_BATCH_SIZE = 64


class EncoderError(NeedsMoreError):
    """The encoder cannot be opened, or is not the one that a model was trained with."""


class Encoder:
    """Unit vectors for texts. It remembers those of the texts that it was asked to."""

    def __init__(self, name: str, model: Any, prompt: str | None) -> None:
        self.name, self.prompt = name, prompt
        self.revision = model.model_card_data.base_model_revision  # the hub's commit, if any
        self.listener: Listener | None = None  # takes the place of the library's progress bar
        self.texts_encoded = self.texts_cut = 0
        self.seconds = 0.0
        self._model = model
        own = model.prompts.get(model.default_prompt_name) or ""
        self._prefix = own if prompt is None else _encodable(prompt)
        self._remembered: dict[str, Array] = {}
        self._locks: dict[int, threading.RLock] = {}

    @staticmethod
    def open(
        name: str | os.PathLike[str],
        prompt: str | None = None,
        download: bool = True,
        revision: str | None = None,
    ) -> Encoder:
        """`name` is a hub name or a folder. No code that comes with a model is run."""
        if not isinstance(name, str | os.PathLike):
            raise TypeError(f"encoder={name!r} must be a model's name on the hub, or its folder.")
        if not isinstance(prompt, str | None):
            raise TypeError(f"encoder_prompt={prompt!r} must be a string, such as 'query: '.")
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise EncoderError(
                "An encoder needs the encoder extra, which is not installed. "
                "Install docterm[encoder]: in a checkout, pip install '.[encoder]'."
            ) from None
        _keep_forks_to_one_thread()
        name = str(Path(name).resolve()) if Path(name).is_dir() else os.fspath(name)
        try:
            if not name.strip():
                raise ValueError("the name is empty")
            options = {"local_files_only": not download, "trust_remote_code": False}
            return Encoder(name, SentenceTransformer(name, revision=revision, **options), prompt)
        except Exception as error:  # the hub and the loaders share no type of error
            fix = "Check the name, such as sentence-transformers/all-MiniLM-L6-v2, or the folder."
            if not download:
                fix = (
                    "The model needs it on this machine. Say where its folder is with "
                    "docterm.load(path, encoder=folder) or --encoder, or fetch it with "
                    "download=True or --download."
                )
            reason = str(error).strip().partition("\n")[0]
            raise EncoderError(f"Cannot open the encoder {name!r} ({reason}). {fix}") from error

    @staticmethod
    def from_state(state: State, download: bool) -> Encoder:
        """Many commits change only a README, so another will do if its fingerprint is the same."""
        try:
            return Encoder._matching(state, download, state.get("revision"))
        except EncoderError:
            if state.get("revision"):
                with suppress(EncoderError):
                    return Encoder._matching(state, download, None)
            raise

    @staticmethod
    def _matching(state: State, download: bool, revision: str | None) -> Encoder:
        probe = checked_array(state, "probe", np.float32, None)
        encoder = Encoder.open(state["name"], state.get("prompt"), download, revision)
        encoder.revision = state.get("revision") or encoder.revision
        own = encoder.fingerprint
        is_same = own["digest"] == state["digest"] and own["probe"].shape == probe.shape
        if not is_same or np.linalg.norm(own["probe"] - probe) > _PROBE_TOLERANCE:
            raise EncoderError(
                f"The encoder {encoder.name!r} has changed since the model was trained with it. "
                "Restore that version, or train the model again."
            )
        return encoder

    def to_state(self) -> State:
        named = {"name": self.name, "revision": self.revision, "prompt": self.prompt}
        return named | self.fingerprint

    def __reduce__(self) -> tuple[Any, ...]:
        """For a cluster's workers, which open their own copy."""
        state = self.to_state()
        return _opened_once, (state.pop("probe").tobytes(), *state.items())

    @cached_property
    def fingerprint(self) -> State:
        """A digest of the weights and the vocabulary, and one vector, which shows the rest."""
        digests = [
            hashlib.sha256(weights.detach().float().cpu().contiguous().numpy().data).hexdigest()
            for name, weights in self._model.named_parameters()
            if "pooler" not in name  # it is unused, and random where the files have none
        ]
        vocabulary = sorted(self._model.tokenizer.get_vocab().items())
        whole = json.dumps([sorted(digests), vocabulary, str(self.length)]).encode()
        return {"digest": hashlib.sha256(whole).hexdigest(), "probe": self._run([_PROBE])[0]}

    @property
    def width(self) -> int:
        return len(self.fingerprint["probe"])

    @property
    def length(self) -> Any:
        """How many tokens of a text it reads."""
        return self._model.max_seq_length

    @property
    def _lock(self) -> threading.RLock:
        """A tokenizer serves one thread at a time. A fork must not wait for its parent's lock."""
        return self._locks.setdefault(os.getpid(), threading.RLock())

    def encode(self, texts: Any, remembers: bool = True) -> Array:
        """A row for each text. A missing text is an empty one."""
        texts = documents.texts(as_list(texts), 0)
        with self._lock:
            new = [text for text in dict.fromkeys(texts) if text not in self._remembered]
            vectors = dict(zip(new, self._encode_new(new, shows_progress=remembers), strict=True))
            rows = [vectors[text] if text in vectors else self._remembered[text] for text in texts]
            if remembers:
                self._remembered |= vectors
        return np.array(rows, np.float32).reshape(len(texts), self.width)

    def forget(self) -> None:
        self._remembered = {}

    def token_parts(self, text: str, vector: Array) -> tuple[Array, Array] | None:
        """Each token's place and its part of `vector`; `None` unless that is their mean."""
        tokenizer = self._model.tokenizer
        if not getattr(tokenizer, "is_fast", False):
            return None
        prompt, text = self._prefix, _encodable(text)
        with self._lock:
            options = {"output_value": "token_embeddings", "show_progress_bar": False}
            tokens = self._model.encode([text], prompt=prompt, **options)[0].double().cpu().numpy()
            cut = {"truncation": True, "max_length": self.length, "return_offsets_mapping": True}
            places = np.array(tokenizer(prompt + text, **cut)["offset_mapping"])
        tokens /= np.linalg.norm(tokens.sum(0)) or 1
        if len(places) != len(tokens) or tokens.shape[1] != len(vector):
            return None
        is_mean = np.linalg.norm(tokens.sum(0) - vector) < _PROBE_TOLERANCE
        return ((places - len(prompt)).clip(0), tokens) if is_mean else None

    def _encode_new(self, texts: list[str], shows_progress: bool) -> Sequence[Array]:
        started, listener = time.perf_counter(), self.listener
        if not shows_progress or listener is None or not texts:
            vectors = list(self._run(texts, shows_progress and len(texts) > _TEXTS_PER_STEP))
        else:
            listener.stage(f"Encoding with {Path(self.name).name}", len(texts))
            order = sorted(range(len(texts)), key=lambda row: -len(texts[row]))  # less padding
            found: dict[int, Array] = {}
            for at in range(0, len(order), _TEXTS_PER_STEP):
                rows = order[at : at + _TEXTS_PER_STEP]
                found.update(zip(rows, self._run([texts[row] for row in rows]), strict=True))
                listener.advance(len(rows))
            vectors = [found[row] for row in range(len(texts))]
        self.seconds += time.perf_counter() - started
        self.texts_encoded += len(texts)
        self.texts_cut += self._count_cut(texts)
        return vectors

    def _run(self, texts: list[str], shows_bar: bool = False) -> Array:
        if not texts:
            return np.empty((0, 0), np.float32)
        options = {"batch_size": _BATCH_SIZE, "normalize_embeddings": True, "prompt": self._prefix}
        vectors = self._model.encode(
            list(map(_encodable, texts)), show_progress_bar=shows_bar, **options
        )
        return np.asarray(vectors, np.float32)

    def _count_cut(self, texts: list[str]) -> int:
        # A token has at least one byte, and a few more tokens mark the ends.
        read = (self._prefix + _encodable(text) for text in texts)
        long = [text for text in read if len(text.encode()) + 4 > self.length]
        cut = 0
        for at in range(0, len(long), _TEXTS_PER_STEP):
            part = long[at : at + _TEXTS_PER_STEP]
            tokens = self._model.tokenizer(part, truncation=True, max_length=self.length + 1)
            cut += sum(len(ids) > self.length for ids in tokens["input_ids"])
        return cut


def _encodable(text: str) -> str:
    """A tokenizer refuses lone surrogates."""
    return text.encode("utf-8", "replace").decode()


@cache
def _keep_forks_to_one_thread() -> None:
    """A fork inherits OpenMP's team without its threads, and would wait for them for ever."""
    import torch

    if sys.platform != "win32":
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


@lru_cache(maxsize=2)
def _opened_once(probe: bytes, *rest: tuple[str, Any]) -> Encoder:
    return Encoder.from_state(dict(rest, probe=np.frombuffer(probe, np.float32)), download=False)
