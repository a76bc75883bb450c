"""From format 2 to 3."""


def model(header: dict, arrays: dict) -> tuple[dict, dict]:
    return header, arrays


def rules(document: dict) -> dict:
    return document
