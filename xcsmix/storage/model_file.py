"""The container of a saved model: a JSON header and named arrays. Reading it runs no code.

    magic (8 bytes) | version (uint32) | index length (uint32) | data length (uint64)
    index (JSON) | the arrays' bytes, in the index's order | SHA-256 of all that precedes

Numbers are little-endian. The arrays' bytes may be compressed as one xz stream.
`docs/model-file.md` describes the format.
"""

import hashlib
import io
import json
import lzma
import math
import os
import re
import struct
from typing import Any

import numpy as np

from xcsmix._limits import MAX_MODEL_BYTES
from xcsmix.storage.atomic import replacing
from xcsmix.storage.upgrades import FORMAT_VERSION, check_version

_MAGIC = b"\x89XCSMIX\n"
_PREFIX = struct.Struct("<8sIIQ")
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_MAX_INDEX_BYTES = 2**26
_NUMBER_TYPE = re.compile(r"\|[biu]1|<[iu][248]|<f[48]")
_WRONG_SIZE = "the file is damaged: its arrays do not add up to its size"

Header = dict[str, Any]
Arrays = dict[str, np.ndarray]


def write_model_file(
    path: str | os.PathLike[str],
    header: Header,
    arrays: Arrays,
    *,
    private: bool = True,
    compressed: bool = False,
) -> None:
    """Write a model file. Whatever happens, `path` holds the old file or the new one, whole."""
    stored = {name: _packed(arrays[name]) for name in sorted(arrays)}
    layout = [[name, _describe(array.dtype), array.shape] for name, array in stored.items()]
    content = {"header": header, "arrays": layout, "compressed": compressed}
    index, data = json.dumps(content, sort_keys=True).encode(), [*map(_bytes_of, stored.values())]
    _refuse_oversize(len(index), sum(map(len, data)))
    if compressed:
        compressor = lzma.LZMACompressor(preset=0)  # more effort gains only 1%
        data = [*map(compressor.compress, data), compressor.flush()]
    prefix = _PREFIX.pack(_MAGIC, FORMAT_VERSION, len(index), sum(map(len, data)))
    checksum = hashlib.sha256()
    with replacing(path, private=private) as file:
        for part in (prefix, index, *data):
            checksum.update(part)
            file.write(part)
        file.write(checksum.digest())


def read_model_file(path: str | os.PathLike[str]) -> tuple[int, Header, Arrays]:
    """Return the format version, the header and the arrays, which are writable."""
    with open(os.fspath(path), "rb") as file:
        try:
            return _read(file)
        except ValueError as error:
            raise ValueError(f"cannot load {os.fspath(path)}: {error}") from None


def _read(file: io.BufferedReader) -> tuple[int, Header, Arrays]:
    prefix = file.read(_PREFIX.size)
    version, index_bytes, data_bytes = _check_prefix(prefix, os.fstat(file.fileno()).st_size)
    index = file.read(index_bytes)
    header, layout, is_compressed = _parse_index(index)
    array_bytes = sum(dtype.itemsize * math.prod(shape) for dtype, shape in layout.values())
    if not is_compressed and array_bytes != data_bytes:
        raise ValueError(_WRONG_SIZE)
    _refuse_oversize(index_bytes, array_bytes)
    checksum = hashlib.sha256(prefix + index)
    arrays = {name: np.empty(shape, dtype) for name, (dtype, shape) in layout.items()}
    buffers, squeezed = [*map(_bytes_of, arrays.values())], bytearray(is_compressed * data_bytes)
    for buffer in [squeezed] if is_compressed else buffers:
        file.readinto(buffer)
        checksum.update(buffer)
    if file.read() != checksum.digest():
        raise ValueError("the file is damaged: its checksum is wrong")
    if is_compressed:
        _expand(squeezed, buffers)
    return version, header, arrays


def _expand(squeezed: bytearray, buffers: list[Any]) -> None:
    try:
        with lzma.open(io.BytesIO(squeezed)) as data:
            if any(data.readinto(buffer) < len(buffer) for buffer in buffers) or data.read(1):
                raise ValueError(_WRONG_SIZE)
    except (lzma.LZMAError, EOFError):
        raise ValueError("the file is damaged: its arrays cannot be decompressed") from None


def _check_prefix(prefix: bytes, size: int) -> tuple[int, int, int]:
    """Return the version and the lengths of the index and the data, if the file has just those."""
    if not prefix:
        raise ValueError("the file is empty")
    if not _MAGIC.startswith(prefix[: len(_MAGIC)]):
        raise ValueError("it is not an xcsmix model file")
    if len(prefix) < _PREFIX.size:
        raise ValueError(f"the file is truncated: it has only {size} bytes")
    _, version, index_bytes, data_bytes = _PREFIX.unpack(prefix)
    check_version(version)
    _refuse_oversize(index_bytes, data_bytes)
    expected = _PREFIX.size + index_bytes + data_bytes + _CHECKSUM_BYTES
    if size != expected:
        fault = "truncated" if size < expected else "damaged"
        raise ValueError(f"the file is {fault}: it has {size:,} bytes instead of {expected:,}")
    return version, index_bytes, data_bytes


def _refuse_oversize(index_bytes: int, data_bytes: int) -> None:
    for what, size, limit in (
        ("header", index_bytes, _MAX_INDEX_BYTES),
        ("model", data_bytes, MAX_MODEL_BYTES),
    ):
        if size > limit:
            raise ValueError(f"the {what} takes {size:,} bytes, over the limit of {limit:,}")


def _parse_index(index: bytes) -> tuple[Header, dict[str, tuple[np.dtype, list[int]]], bool]:
    try:
        content = json.loads(index)
        layout = {name: (_dtype(kind), _shape(shape)) for name, kind, shape in content["arrays"]}
        if isinstance(content["header"], dict) and all(isinstance(name, str) for name in layout):
            return content["header"], layout, bool(content.get("compressed"))
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
        pass
    raise ValueError("the file is damaged: its index is unreadable")


def _shape(shape: Any) -> list[int]:
    if not all(type(size) is int and 0 <= size <= MAX_MODEL_BYTES for size in shape):
        raise ValueError("not a shape")
    return list(shape)


def _describe(dtype: np.dtype) -> Any:
    """Return a number type as text, and a record type as a list of [name, type, shape]."""
    if dtype.names:
        return [[name, _describe(dtype[name].base), dtype[name].shape] for name in dtype.names]
    text = dtype.newbyteorder("<").str
    if not _NUMBER_TYPE.fullmatch(text):
        raise TypeError(f"a model file holds arrays of numbers, not of {dtype}")
    return text


def _dtype(description: Any) -> np.dtype:
    if isinstance(description, list) and description:
        return np.dtype(
            [(name, _dtype(kind), (*_shape(size),)) for name, kind, size in description]
        )
    if not _NUMBER_TYPE.fullmatch(description):
        raise ValueError("not a number type")
    return np.dtype(description)


def _packed(array: np.ndarray) -> np.ndarray:
    """Drop the padding between a record's fields, whose bytes are arbitrary."""
    return np.asarray(array, dtype=_dtype(_describe(array.dtype)), order="C")


def _bytes_of(array: np.ndarray) -> Any:
    return array.reshape(-1).view(np.uint8).data if array.nbytes else memoryview(bytearray())
