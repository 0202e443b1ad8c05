"""The model file: a JSON header, raw arrays and a checksum. See docs/model-file.md."""

import hashlib
import json
import math
import struct
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.memory import require_memory
from docterm.storage.atomic import PathLike, atomic_write

State: TypeAlias = dict[str, Any]  # JSON values and NumPy arrays, nested freely
Model = TypeVar("Model")

FORMAT_VERSION = 3
MAGIC = b"\x89docterm\r\n\x1a\n"
_PREFIX = struct.Struct(f"<{len(MAGIC)}sIQ")  # magic, version, length of the header
_CHECKSUM_BYTES = 32
_ALIGNMENT = 8
_WORTH_COMPRESSING, _ZSTD_LEVEL = 2**16, 3
_ARRAY_KEY = "$array"


class ModelFileError(ValueError):
    """The file is not a whole docterm model that this release can open."""


class NeedsMoreError(ValueError):
    """The file is sound, but something that it only names is missing or has changed."""


def write_model(path: PathLike, kind: str, state: State, compress: bool = False) -> None:
    """Write `state` atomically, under the name of its `kind` of model."""
    body: list[Array | bytes] = []
    body_bytes = 0

    def describe(value: Any) -> Any:
        nonlocal body_bytes
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
            raise TypeError(f"A model file cannot hold a {type(value).__name__}.")
        place = {_ARRAY_KEY: value.dtype.str, "shape": value.shape, "at": body_bytes}
        content = value.ravel().view(np.uint8)
        if compress and value.nbytes >= _WORTH_COMPRESSING:
            content = _compressed(content, value.itemsize)
            place["zstd"] = len(content)
        padding = bytes(-len(content) % _ALIGNMENT)
        body.extend((content, padding))
        body_bytes += len(content) + len(padding)
        return place

    header = json.dumps({"kind": kind, "state": state}, default=describe).encode()
    header += b" " * (-len(header) % _ALIGNMENT)
    checksum = hashlib.sha256()
    with atomic_write(path) as file:
        for part in (_PREFIX.pack(MAGIC, FORMAT_VERSION, len(header)), header, *body):
            checksum.update(part.data if isinstance(part, np.ndarray) else part)
            file.write(part.data if isinstance(part, np.ndarray) else part)
        file.write(checksum.digest())


def read_model(path: PathLike, builders: Mapping[str, Callable[[State], Model]]) -> Model:
    """Check the file, then hand its state to the builder for its kind.

    A checksum does not stop a forged file, so a builder validates all that a kernel will index
    with, by `require` and `checked_array`.
    """
    header, body = _verified_parts(path)

    def resolve(value: dict[str, Any]) -> Any:
        if _ARRAY_KEY not in value:
            return value
        dtype, shape = np.dtype(value[_ARRAY_KEY]), value["shape"]
        require(dtype.kind in "biuf" and value["at"] % _ALIGNMENT == 0, "array layout")
        if "zstd" in value:
            content = np.frombuffer(body, np.uint8, value["zstd"], value["at"])
            return _expanded(content, dtype, math.prod(shape)).reshape(shape)
        return np.frombuffer(body, dtype, math.prod(shape), value["at"]).reshape(shape)

    try:
        document = json.loads(header, object_hook=resolve)
        kind = document["kind"]
        if kind in builders:
            return builders[kind](document["state"])
    except NeedsMoreError:
        raise
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        OSError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise ModelFileError(f"{path} is not a valid model ({error}). Save it again.") from error
    raise ModelFileError(f"{path} holds a saved {kind}; this needs a {' or '.join(builders)}.")


def is_model_file(path: PathLike) -> bool:
    """Whether `path` is a regular file that starts as a model file does."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def check_version(version: int, source: object) -> None:
    if version > FORMAT_VERSION:
        raise ModelFileError(
            f"{source} has format {version}, which is newer than this docterm reads "
            f"({FORMAT_VERSION}). Upgrade docterm."
        )


def require(condition: object, what: str) -> None:
    """Refuse a state in which `what` is wrong."""
    if not condition:
        raise ValueError(f"bad {what}")


def checked_array(state: State, name: str, dtype: Any, *shape: int | None) -> Array:
    """The finite array `state[name]`, of this type and shape; `None` allows any length."""
    array = state[name]
    require(isinstance(array, np.ndarray) and array.dtype == dtype, f"type of {name}")
    require(array.ndim == len(shape), f"shape of {name}")
    require(all(n in (None, m) for n, m in zip(shape, array.shape, strict=True)), f"size of {name}")
    require(array.dtype.kind != "f" or np.isfinite(array).all(), f"values in {name}")
    return np.asarray(array)


def _compressed(content: Array, item_bytes: int) -> Array:
    """The items' first bytes come first, and so on, since like bytes compress better."""
    import pyarrow as pa

    by_place = content.reshape(-1, item_bytes).T.ravel()
    return np.frombuffer(pa.Codec("zstd", _ZSTD_LEVEL).compress(by_place.data), np.uint8)


def _expanded(content: Array, dtype: np.dtype[Any], items: int) -> Array:
    import pyarrow as pa

    require_memory(2 * items * dtype.itemsize, "The model", "Open it on a larger machine.")
    by_place = np.frombuffer(pa.decompress(content.data, items * dtype.itemsize, "zstd"), np.uint8)
    return np.stack(list(by_place.reshape(dtype.itemsize, -1)), 1).view(dtype)


def _verified_parts(path: PathLike) -> tuple[bytes, Array]:
    with Path(path).open("rb") as file:
        prefix = file.read(_PREFIX.size)
        if len(prefix) < _PREFIX.size or not prefix.startswith(MAGIC):
            raise ModelFileError(f"{path} is not a docterm model file. Pass one made by `save`.")
        _, version, header_bytes = _PREFIX.unpack(prefix)
        check_version(version, path)
        file.seek(0)
        content = np.fromfile(file, np.uint8)
    signed, checksum = content[:-_CHECKSUM_BYTES], content[-_CHECKSUM_BYTES:]
    if hashlib.sha256(signed.data).digest() != checksum.tobytes():
        raise ModelFileError(
            f"{path} is damaged: it was cut short or altered. Copy or save it again."
        )
    body_start = _PREFIX.size + header_bytes
    return signed[_PREFIX.size : body_start].tobytes(), signed[body_start:]
