"""The output of every table format: batches of rows under named columns, with each cell as a string."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lexshift.data.base.arrays import Ints
from lexshift.data.base.normalization import deduplicate_names, normalize_name
from lexshift.data.base.polars import DataFrame, pl

Row = tuple[int, list[str]]
"""A line number and its cells."""
BATCH_CHARACTERS = 2 << 20


@dataclass(frozen=True)
class RowBatch:
    """Table rows with string columns, and the 1-based line number of each row."""

    table: DataFrame
    line_numbers: Ints
    id_scopes: Ints | None = None
    """The list or sheet of each row. An id is unique only within one."""
    is_from_tree: bool = False

    @classmethod
    def from_rows(cls, names: list[str], rows: Sequence[Row]) -> RowBatch:
        """Build a batch from `rows`, each of which has one cell for each of `names`."""
        columns = zip(*(cells for _, cells in rows), strict=True)
        table = pl.DataFrame(dict(zip(names, map(to_text_series, columns), strict=True)))
        return cls(table, np.array([line for line, _ in rows], np.int64))

    @classmethod
    def from_typed_table(cls, table: pl.DataFrame, line_numbers: Ints) -> RowBatch:
        """Convert every column of `table` to strings. Nested records get dotted names, such as `user.name`."""
        columns = [leaf for column in table for leaf in _flatten_column(column)]
        names = make_column_names([column.name for column in columns])
        return cls(pl.DataFrame(dict(zip(names, map(_format_column, columns), strict=True))), line_numbers)

    def filter(self, keep_mask: pl.Series) -> RowBatch:
        """Return the rows for which `keep_mask` is True."""
        if keep_mask.all():
            return self
        mask = keep_mask.to_numpy()
        id_scopes = None if self.id_scopes is None else self.id_scopes[mask]
        return replace(
            self, table=self.table.filter(keep_mask), line_numbers=self.line_numbers[mask], id_scopes=id_scopes
        )

    def drop_blank_rows(self) -> RowBatch:
        """Return the rows that have at least one non-blank cell."""
        is_filled = pl.repeat(False, len(self.line_numbers), eager=True)
        for column in sorted(self.table, key=pl.Series.null_count):
            is_filled |= (column.str.strip_chars_start() != "").fill_null(False)
            if is_filled.all():
                break
        return self.filter(is_filled)


def make_column_names(headings: Iterable[str]) -> list[str]:
    """Return a unique name for each heading. A blank one becomes `column<number>`, and a repeat gets a suffix."""
    names = (
        heading.strip() if normalize_name(heading) else f"column{number}" for number, heading in enumerate(headings, 1)
    )
    return deduplicate_names(names, "{}_{}", normalize_name)


def batch_by_size[Item](items: Iterable[Item], count_characters: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Yield lists of `items` of about `BATCH_CHARACTERS` each, counting a fixed overhead per item."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += count_characters(item) + 50
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def drop_blank_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """Yield the `rows` that have at least one non-blank cell."""
    return (row for row in rows if any(cell and not cell.isspace() for cell in row[1]))


def to_text_series(cells: Sequence[str | None]) -> pl.Series:
    """Return `cells` as a string series, with "?" in place of any lone surrogate."""
    try:
        return pl.Series(cells, dtype=pl.String)
    except UnicodeEncodeError:  # JSON and Python can hold a lone surrogate, which is not valid text
        return pl.Series([cell and cell.encode(errors="replace").decode() for cell in cells], dtype=pl.String)


def format_cell(value: Any) -> str:
    """Return `value` as a string. None and NaN are blank, and a collection's elements are joined with spaces."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list | tuple | np.ndarray):  # text that is already split into sentences or tokens
        return " ".join(map(format_cell, value))
    if isinstance(value, dict):  # Telegram writes a styled span as {"type": "bold", "text": ...}
        return format_cell(value["text"] if "text" in value else list(value.values()))
    return "" if value is None or value != value else str(value)


def _flatten_column(column: pl.Series) -> list[pl.Series]:
    """Return the leaves of a nested column. A list of records gives a list for each of their keys."""
    dtype = column.dtype
    if isinstance(dtype, pl.Struct):
        members = [column.struct.field(key).alias(f"{column.name}.{key}") for key in column.struct.fields]
    elif isinstance(dtype, pl.List) and isinstance(dtype.inner, pl.Struct):
        keys = [field.name for field in dtype.inner.fields]
        members = [column.list.eval(pl.element().struct.field(key)).alias(f"{column.name}.{key}") for key in keys]
    elif isinstance(dtype, pl.List) and isinstance(dtype.inner, pl.List):
        members = [column.list.eval(pl.element().explode().drop_nulls())]
    else:
        return [column]
    return [leaf for member in members for leaf in _flatten_column(member)]


def _format_column(column: pl.Series) -> pl.Series:
    """Apply `format_cell` to `column`, with a vectorized equivalent where polars has one."""
    dtype = column.dtype
    if dtype == pl.List(pl.String):
        return column.list.join(" ")
    if dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if dtype == pl.Boolean:
        return column.cast(pl.String).str.to_titlecase()
    if dtype == pl.Datetime:
        return column.dt.to_string("%Y-%m-%d %H:%M:%S")
    if dtype.is_nested() or dtype in (pl.Binary, pl.Duration, pl.Object):
        return to_text_series([format_cell(value) for value in column.to_list()])
    return column.cast(pl.String)
