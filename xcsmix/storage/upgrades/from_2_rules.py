"""From format 2 to 3: exported rules hold only what may be shared."""


def with_provenance(header: dict) -> dict:
    """Format 2 kept no count of repeated rows. Pickled rules, which have no notes, need none."""
    unknown = {"repeats": 0, "names": [], "ranges": [], "is_public": False, "tally": []}
    return header | {"provenance": unknown} if "notes" in header else header


def marked_private(document: dict) -> dict:
    """These rules may hold rows and rare names, so a model that they seed judges them anew."""
    return document | {"is_public": False}
