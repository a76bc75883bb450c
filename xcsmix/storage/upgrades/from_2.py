"""From format 2 to 3."""

from xcsmix.storage.upgrades import from_2_notes, from_2_rules


def model(header: dict, arrays: dict) -> tuple[dict, dict]:
    header = from_2_notes.with_bookmarks(header)
    variances = {n: array for n, array in arrays.items() if n.endswith("target_variance")}
    losses = {n.replace("target_variance", "output_loss"): v.copy() for n, v in variances.items()}
    return from_2_rules.with_provenance(header), arrays | losses


def rules(document: dict) -> dict:
    document = from_2_rules.marked_private(document)
    return document
