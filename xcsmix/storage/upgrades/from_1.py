"""From format 1 to 2. Format 1 chose algorithms by numbers, and saved the settings twice."""

from xcsmix.storage.upgrades.tools import with_fields


def model(header: dict, arrays: dict) -> tuple[dict, dict]:
    options, arrays = _options(header["options"]), dict(arrays)
    if arrays:
        settings, totals = arrays.pop("settings"), arrays["totals"]
        switches = {
            "is_seeded": totals["changed_at"] < 0,
            "limit_lifted": settings["outlier_limit"] < options["outlier_limit"],
        }
        arrays["totals"] = with_fields(totals, switches)
    return header | {"options": options}, arrays


def rules(document: dict) -> dict:
    scales = document["scales"] and document["scales"] | {"limit_lifted": False}
    return document | {"options": _options(document["options"]), "scales": scales}


def _options(options: dict) -> dict:
    return options | {
        "one_hot": options.get("one_hot", False),
        "evolution": "guided" if options["replay_rows"] > 0 else "textbook",
        "learns_from_mix": options["power_rate"] > 0,
    }
