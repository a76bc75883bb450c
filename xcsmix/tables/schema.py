"""What was decided about a table's columns. It travels with the model, so that it keeps holding."""

from dataclasses import asdict, dataclass, field
from typing import Any

from xcsmix.tables.calendar import PARTS, part_name
from xcsmix.tables.dates import DATE_ORDERS
from xcsmix.tables.numbers import DECIMAL_MARKS

TASKS = ("regression", "classification")
# The notations in which each kind of column can be written. The last two are still to be
# recognised: "empty" has had no value yet, and "numeric" is any kind but text.
NOTATIONS: dict[str, tuple[str, ...]] = {
    "number": DECIMAL_MARKS,
    "date": DATE_ORDERS,
    "time": ("",),
    "boolean": ("",),
    "text": (),
    "empty": (),
    "numeric": (),
}
MEANINGS = {"date": "seconds since 1970", "time": "seconds after midnight"}


@dataclass
class Column:
    name: str  # Empty if the model knows its features only by position.
    kind: str = "empty"
    notation: str | None = None  # None until a cell has settled it.
    unit: str = ""
    parts: list[str] = field(default_factory=list)  # Those of a date that are features too.
    codes: list[float] = field(default_factory=list)  # The numbers that mean no value.
    is_verbatim: bool = False  # Where the format has nulls, NA is a category.


@dataclass
class Schema:
    features: list[Column]
    target: Column | None = None
    task: str = "regression"
    task_was_guessed: bool = False
    ignored: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    delimiter: str = ","
    weight: str = ""  # The column of the rows' weights, which is also among the ignored.

    @property
    def feature_names(self) -> list[str]:
        """The model's features: the columns, and then the parts of their dates."""
        parts = [part_name(part, column.name) for column in self.features for part in column.parts]
        return [column.name for column in self.features] + parts

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, record: Any) -> "Schema":
        """Rebuild a schema from a model file, which may be damaged."""
        try:
            schema = cls(**record)
            schema.features = [Column(**column) for column in record["features"]]
            schema.target = None if schema.target is None else Column(**record["target"])
            if schema.is_sound():
                return schema
        except (TypeError, KeyError):
            pass
        raise ValueError("the model's record of its columns is damaged")

    def is_sound(self) -> bool:
        columns = self.features + ([self.target] if self.target else [])
        words = self.ignored + self.missing + [self.delimiter, self.weight]
        words += [word for column in columns for word in (column.name, column.unit)]
        return (
            self.task in TASKS
            and all(isinstance(word, str) for word in words)
            and all(column.notation in (None, *NOTATIONS[column.kind]) for column in columns)
            and all(set(column.parts) <= PARTS.keys() for column in columns)
            and all(isinstance(code, float) for column in columns for code in column.codes)
            and all(column.kind == "date" for column in columns if column.parts)
        )
