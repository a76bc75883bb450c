import json
from pathlib import Path

import pytest

from xcsmix.tables.options import ReadOptions
from xcsmix.tables.schema import Schema
from xcsmix.tables.table import open_table


class Reader:
    """Reads text or bytes through a file, and keeps the table and its notices."""

    def __init__(self, folder):
        self.path = Path(folder) / "table.csv"

    def __call__(self, content, target="price", task=None, schema=None, **options):
        self.path.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.notices, self.columns, self.weights = [], {}, []
        options = ReadOptions(notify=self.notices.append, **options)
        opened = open_table(self.path, target=target, task=task, schema=schema, options=options)
        with opened as self.table:
            for batch in self.table:
                names = [column.name for column in self.table.schema.features]
                features = {name: batch.features[name] for name in names}
                self.parts = {
                    n: batch.features[n] for n in batch.features.dtype.names[len(names) :]
                }
                self.weights += [] if batch.weights is None else batch.weights.tolist()
                targets = {target: batch.target} if target else {}
                for name, values in (features | targets).items():
                    cells = [None if cell != cell else cell for cell in values.tolist()]
                    self.columns.setdefault(name, []).extend(cells)
        return self.columns

    @property
    def saved_schema(self):
        return Schema.from_dict(json.loads(json.dumps(self.table.schema.to_dict())))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    return Reader(tmp_path_factory.mktemp("tables"))
