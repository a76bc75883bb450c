"""Loading a saved model. Each learner lists its own parts, in `_to_parts` and `_from_parts`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import xcsmix
from xcsmix.engine.packing import require
from xcsmix.learners.base import KINDS
from xcsmix.mixing import Mixer, _resolve
from xcsmix.storage.model_file import read_model_file


def load(path: str | os.PathLike[str], *, mixing: str | Mixer | None = None) -> Any:
    """Read a model that `save` wrote. It goes on exactly as the saved one would have.

    The file holds no pickle, and loading it runs no code from it.

    Parameters
    ----------
    path : str or path
    mixing : str or mixer, optional
        A mixer to use instead of the saved one. A file holds only the name of a mixer of your
        own, so pass that mixer again.

    Returns
    -------
    XCSFRegressor, XCSClassifier or XCSAgent

    Raises
    ------
    ValueError
        If the file is truncated, damaged, of another kind or from a newer xcsmix.

    Examples
    --------
    >>> import pathlib, tempfile, xcsmix
    >>> model = xcsmix.XCSClassifier()
    >>> model.learn_one([1.0], "cat")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     model.save(pathlib.Path(folder, "pets.xcs"))
    ...     xcsmix.load(pathlib.Path(folder, "pets.xcs")).predict_one([1.0])
    'cat'
    """
    mixer = None if mixing is None else _resolve(mixing)
    header, arrays = read_model_file(path)
    with reading(f"cannot load {os.fspath(path)}"):
        require(header["kind"] in KINDS, f"it holds an unknown learner, {header['kind']!r:.60}")
        kind = getattr(xcsmix, header["kind"])
        model = kind.__new__(kind)
        model._from_parts(header, arrays, mixer or saved_mixer(header))
    return model


def saved_mixer(header: dict[str, Any]) -> Mixer:
    require(
        not header["mixing_is_users"],
        f"it was made with the user's mixer {header['mixing']!r:.60}, whose code is not stored. "
        "Pass that mixer, or the name of another, as mixing=",
    )
    return _resolve(header["mixing"])


@contextmanager
def reading(failure: str) -> Iterator[None]:
    """Turn every way in which foreign JSON can be malformed into one `ValueError`."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{failure}: the entry {error} is missing") from error
    except (ValueError, TypeError, IndexError, AttributeError, OverflowError) as error:
        raise ValueError(f"{failure}: {error}") from error
