"""Every Python block of the README and the manual runs. A page's blocks share one namespace."""

import re
import sys
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]+)")


def script_of(text):
    """Return the page with all but its Python blanked, so that line numbers stay true."""
    lines = [""] * (text.count("\n") + 1)
    for block in BLOCK.finditer(text):
        first = text.count("\n", 0, block.start(2))
        for offset, line in enumerate(block[2].splitlines()):
            lines[first + offset] = line.removeprefix(block[1])
    return "\n".join(lines)


def test_only_python_blocks_are_taken():
    page = "```python\na = 1\n```\n```sh\nls\n```\n- item\n  ```python\n  b = 2\n  ```"
    assert script_of(page).split("\n") == ["", "a = 1", *[""] * 6, "b = 2", ""]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text("utf-8")], ids=lambda p: p.name
)
def test_the_snippets_run(page, tmp_path, monkeypatch):
    text = page.read_text("utf-8")
    assert len(BLOCK.findall(text)) == text.count("```python")
    script = tmp_path / f"{page.stem}.py"
    script.write_text(script_of(text), "utf-8")
    module = types.ModuleType("snippets")
    monkeypatch.setitem(sys.modules, "snippets", module)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    exec(compile(script.read_text("utf-8"), str(script), "exec"), vars(module))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    assert [link for link in LINK.findall(prose) if not (page.parent / link).exists()] == []
