"""From format 2 to 3: what the command keeps with a model."""


def with_bookmarks(header: dict) -> dict:
    """Format 2 kept its place in one file, and only while a run was unfinished."""
    notes = header.get("notes")
    if not (isinstance(notes, dict) and isinstance(old := notes.get("unfinished"), dict)):
        return header
    rows = old.get("rows")
    bookmark: dict = {"rows": rows, "checked": rows, "checksum": old.get("checksum"), "marks": []}
    others = {name: note for name, note in notes.items() if name != "unfinished"}
    return header | {"notes": others | {"bookmarks": [bookmark]}}
