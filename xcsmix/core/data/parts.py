"""A model is a few parts. Each declares its own fields, and says when it is there at all."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, NamedTuple, get_args, get_origin, get_type_hints

import numpy as np

from xcsmix.core.compiler.bundle import Bundle, Entry
from xcsmix.core.data.fields import Field, Role, Saved, Setting
from xcsmix.core.data.records import Floats, dtype_of

Arrays = dict[str, np.ndarray]
Options = Mapping[str, Any]
Axes = dict[str, int]

SAVED: dict[str, Field] = {}  # of every kind of part, by the key that a file gives it


class Link(NamedTuple):
    kind: type["Part"]
    is_needed: bool


class Part(Bundle):
    """Something that a model knows, with the arrays that it takes.

    A subclass declares fields as `Annotated[type, role]`, and links to other parts by their class.
    A part is absent if `axes` says so, or if a link that cannot be None leads to an absent one.
    An absent part takes no memory and is not saved, and links to it are None.
    """

    name: ClassVar[str]
    prefix: ClassVar[str]  # of its fields' keys
    fields: ClassVar[dict[str, Field]]
    links: ClassVar[dict[str, Link]]

    def __init_subclass__(cls, name: str, prefix: str | None = None) -> None:
        cls.name, cls.prefix = name, f"{name}." if prefix is None else prefix
        cls.fields, cls.links, layout = {}, {}, dict[str, Any]()
        for own, hint in get_type_hints(cls, include_extras=True).items():
            kind, *rest = get_args(hint) or [hint]
            if get_origin(hint) is Annotated:
                cls.fields[own] = field = Field(dtype_of(kind), rest[0])
                layout[own] = Entry(field.dtype, len(field.axes))
            elif type(kind) is type and issubclass(kind, Part):
                cls.links[own], layout[own] = Link(kind, is_needed=not rest), kind
        cls.lay_out(layout)
        SAVED.update({cls.prefix + own: field for own, field in cls.having(Saved).items()})

    @classmethod
    def having(cls, role: type[Role]) -> dict[str, Field]:
        return {name: field for name, field in cls.fields.items() if isinstance(field.role, role)}

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        """Return the lengths of its own axes, given earlier parts', or None if it is off."""
        return {}

    @classmethod
    def merged(cls, stacked: Arrays, rows: np.ndarray) -> dict[str, Any]:
        """Join the fields of several models, which have learned so many rows."""
        joint = {name: cls.fields[name].role.merge(own, rows) for name, own in stacked.items()}
        return {
            name: cls.fields[name].blank(stacked[name].shape[1:]) if own is None else own
            for name, own in joint.items()
        }

    def configure(self, options: Options) -> None:
        for name, field in self.having(Setting).items():
            inner = field.dtype.names
            self.arrays[name][...] = tuple(options[n] for n in inner) if inner else options[name]

    def reset(self) -> None:
        """Forget what it has learned from the errors of rules that have since been replaced."""
        for name, field in self.having(Saved).items():
            if field.role.resets:
                self.arrays[name][...] = field.role.fill

    def translate(self, gaps: Floats) -> None:
        """Move what it keeps of each rule along each feature, by that feature's gap."""
