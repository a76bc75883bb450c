import hashlib
import json
import lzma
import os
import pickle
import struct

import numpy as np
import pytest

from xcsmix.storage.model_file import read_model_file, write_model_file
from xcsmix.storage.upgrades import FORMAT_VERSION

RECORD = np.dtype([("alive", "?"), ("weights", "f8", (2,)), ("count", "i4")], align=True)
HEADER = {"kind": "test", "numbers": [1, 0.1, None]}
ARRAYS = {
    "matrix": np.asfortranarray(np.arange(6.0).reshape(2, 3)),
    "empty": np.zeros((0, 4), np.int32),
    "scalar": np.array(7, np.uint64),
    "big_endian": np.arange(3, dtype=">i2"),
    "records": np.array([(True, (1.5, -2), 3)], RECORD),
}


@pytest.fixture(params=[False, True], ids=["plain", "compressed"])
def compressed(request):
    return request.param


@pytest.fixture
def path(tmp_path, compressed):
    write_model_file(tmp_path / "model", HEADER, ARRAYS, compressed=compressed)
    return tmp_path / "model"


def test_round_trip(path):
    version, header, arrays = read_model_file(path)
    assert (version, header) == (FORMAT_VERSION, HEADER)
    assert arrays.keys() == ARRAYS.keys()
    for name, array in arrays.items():
        assert np.array_equal(array, ARRAYS[name])
        assert array.flags.carray


def test_bytes_depend_on_neither_order_nor_padding(path, tmp_path, compressed):
    records = np.full(RECORD.itemsize, 255, np.uint8).view(RECORD)
    for name in RECORD.names:
        records[name] = ARRAYS["records"][name]
    arrays = dict(reversed(ARRAYS.items())) | {"records": records}
    write_model_file(
        tmp_path / "again", dict(reversed(HEADER.items())), arrays, compressed=compressed
    )
    assert (tmp_path / "again").read_bytes() == path.read_bytes()


def test_every_truncation_is_named(path):
    whole = path.read_bytes()
    for length in range(1, len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="truncated"):
            read_model_file(path)


def test_every_changed_byte_is_noticed(path):
    whole = path.read_bytes()
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        with pytest.raises(ValueError, match="cannot load"):
            read_model_file(path)


def handmade(layout, data=b"", version=1, data_bytes=None, **entries):
    index = json.dumps({"header": {}, "arrays": layout, **entries}).encode()
    sizes = struct.pack("<IIQ", version, len(index), data_bytes or len(data))
    body = b"\x89XCSMIX\n" + sizes + index + data
    return body + hashlib.sha256(body).digest()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (pickle.dumps({"a": 1}), "not an xcsmix model"),
        (b"a,b\n1,2\n", "not an xcsmix model"),
        (handmade([], version=FORMAT_VERSION + 1), "newer"),
        (handmade([], data_bytes=2**60), "over the limit"),
        (handmade([["a", "<f8", [10**9]]], bytes(8)), "do not add up"),
        (handmade([["a", "<f8", [-1, -1]]], bytes(8)), "unreadable"),
        (handmade([["a", "<f8", [2]]], lzma.compress(bytes(8)), compressed=True), "do not add up"),
        (handmade([["a", "<f8", [1]]], lzma.compress(bytes(9)), compressed=True), "do not add up"),
        (handmade([["a", "<f8", [1]]], bytes(8), compressed=True), "cannot be decompressed"),
        (handmade([["a", "<f8", [2**32]]], bytes(8), compressed=True), "over the limit"),
        (handmade([["a", "|O", [1]]], bytes(8)), "unreadable"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused(path, content, message):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_model_file(path)


def test_objects_are_not_written(path):
    with pytest.raises(TypeError, match="arrays of numbers"):
        write_model_file(path, {}, {"a": np.array([None])})


def test_an_interrupted_save_leaves_the_previous_file(path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_model_file(path, {"kind": "new"}, {})
    assert read_model_file(path)[1] == HEADER
    assert list(path.parent.iterdir()) == [path]


def test_a_save_keeps_links_and_permissions(path):
    path.chmod(0o600)
    link = path.with_name("link")
    link.symlink_to(path)
    write_model_file(link, {"kind": "new"}, {})
    assert read_model_file(path)[1] == {"kind": "new"}
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_missing_folder_is_reported_under_the_users_path(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere/model"):
        write_model_file(tmp_path / "nowhere" / "model", {}, {})
