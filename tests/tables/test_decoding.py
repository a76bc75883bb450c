import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xcsmix.tables.decoding import LineDecoder

WESTERN = ["day,city,°C,price", "1,Köln,-1.5,€12", "2,São Paulo,½,£5", "3,“Ærø”,±2,µ"]
WORLDWIDE = ["上海,mood", "東京,😊", "Москва,😍", "서울,−1.5"]


def decode(content, chunk_bytes=1 << 16, encoding=None):
    notices = []
    decoder = LineDecoder(encoding, notices.append)
    chunks = [content[at : at + chunk_bytes] for at in range(0, len(content), chunk_bytes)]
    lines = [line for chunk in [*chunks, b""] for line in decoder.decode(chunk, final=not chunk)]
    return lines, notices


@pytest.mark.parametrize("chunk_bytes", [1, 7, 1 << 16])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_text_with_a_byte_order_mark(encoding, end, chunk_bytes):
    for lines in (WESTERN, WORLDWIDE):
        assert decode(("\ufeff" + end.join(lines)).encode(encoding), chunk_bytes) == (lines, [])


@pytest.mark.parametrize("chunk_bytes", [1, 7, 1 << 16])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le", "utf-16-be"])
def test_text_without_a_mark(encoding, chunk_bytes):
    lines, notices = decode("\n".join(WESTERN).encode(encoding), chunk_bytes)
    assert lines == WESTERN
    assert len(notices) == (encoding == "cp1252")


@settings(max_examples=200)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\n\ufeff"), min_size=1))
def test_utf8_is_never_taken_for_anything_else(line):
    assert decode(f"{line}\n{line}\n".encode()) == ([line, line], [])


@pytest.mark.parametrize("usual", ["Bonn", "Zürich"])
def test_a_windows_byte_far_into_a_file_changes_no_other_line(usual):
    row = f"{usual},1\n".encode()
    lines, notices = decode(row * 20_000 + f"{usual},Köln\n".encode("cp1252") + row)
    assert lines == [f"{usual},1"] * 20_000 + [f"{usual},Köln", f"{usual},1"]
    assert notices == ["line 20001 is not UTF-8: reading it as Windows-1252 (see --encoding)"]


def test_stray_bytes_do_not_stop_the_reading():
    assert decode(b"x,y\n\x81\n\x80\n\0\0\n")[0] == ["x,y", "\x81", "€", "\0\0"]


@pytest.mark.parametrize("line", ["°C", "é", "#,%", "Ã©", "# coding: cp1252, ü", "+/v8,ü"])
def test_a_short_or_misleading_line_of_utf8(line):
    assert decode(line.encode()) == ([line], [])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_line_is_handed_over_as_soon_as_it_ends(encoding):
    decoder = LineDecoder()
    assert decoder.decode("x,y\n".encode(encoding), final=False) == ["x,y"]
    assert decoder.decode("süd,1\nno".encode(encoding), final=False) == ["süd,1"]


def test_a_named_encoding_is_obeyed():
    assert decode("город\nМосква".encode("cp1251"), encoding="cp1251") == (["город", "Москва"], [])
    with pytest.raises(UnicodeError):
        decode(b"K\xf6ln\n", encoding="utf-8")
