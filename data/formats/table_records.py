"""Conversion of the rows of a table or a tree to records, by splitting them into text and fields."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from lexshift.data.base.files import InputFile
from lexshift.data.base.normalization import normalize_name
from lexshift.data.base.polars import pl
from lexshift.data.formats.columns import (
    MIN_PROSE_WORDS,
    TextColumns,
    get_title_column,
    sample_columns,
    select_text_columns,
)
from lexshift.data.formats.read_log import ReadLog
from lexshift.data.formats.records import ReadContext, RecordBatch
from lexshift.data.formats.rows import RowBatch

_PROSE_PATTERN = rf"(?:\S+\s+){{{MIN_PROSE_WORDS - 1}}}\S"


def convert_rows(file: InputFile, batches: Iterable[RowBatch], context: ReadContext) -> Iterator[RecordBatch]:
    """Yield `batches` as records. A tree's text columns come from its layout, and a table's from its first batch."""
    layout = context.tree_layout
    text_columns: TextColumns | None = None
    for batch in map(RowBatch.drop_blank_rows, batches):
        table = batch.table
        if table.is_empty():
            continue
        if layout and batch.is_from_tree:
            text_columns = replace(layout.text_columns, names=layout.order_text_keys(table.columns))
        elif text_columns is None:
            text_columns = select_text_columns(sample_columns(table), context.settings.text_column, file)
        _log_choice(text_columns, context.log)
        texts, fields = _split_table(table, text_columns)
        _log_blank_rows(texts, fields, text_columns, context.log)
        yield RecordBatch(texts, batch.line_numbers, fields, text_columns=text_columns.names, id_scopes=batch.id_scopes)


def _split_table(table: pl.DataFrame, text_columns: TextColumns) -> tuple[pl.Series, dict[str, pl.Series]]:
    """Return the texts and the fields. A cell of a text column stays a field where another cell is its row's text."""
    fields = table.to_dict()
    names_by_key = {normalize_name(name): name for name in fields}  # the sheets of a workbook may differ in letter case
    names = list(
        dict.fromkeys(
            names_by_key[normalize_name(name)] for name in text_columns.names if normalize_name(name) in names_by_key
        )
    )
    if not names:
        return pl.repeat("", len(table), dtype=pl.String, eager=True), fields
    columns = [fields.pop(name) for name in names]
    title_name = next(filter(None, map(get_title_column, names)), None)
    if len(columns) == 1 and title_name is None:
        return columns[0].fill_null(""), fields
    columns = [column.set(~column.str.contains(r"\S").fill_null(False), None) for column in columns]
    if text_columns.is_joined:
        return _join_columns(columns), fields
    texts = pl.repeat(None, len(table), dtype=pl.String, eager=True)
    has_other_text = texts.is_not_null()
    for column in columns:
        if (unused := column.set(texts.is_null(), None)).null_count() < len(unused):
            fields[column.name] = unused
        if get_title_column(column.name) is None:
            has_other_text |= texts.is_null() & column.is_not_null()
        texts = texts.fill_null(column)
    if title_name in fields:
        texts = _join_columns([fields[title_name].set(has_other_text, None), texts])
    return texts.fill_null(""), fields


def _join_columns(columns: list[pl.Series]) -> pl.Series:
    return pl.select(pl.concat_str(columns, separator="\n", ignore_nulls=True)).to_series().fill_null("")


def _log_choice(text_columns: TextColumns, log: ReadLog) -> None:
    names = [" + ".join(filter(None, [get_title_column(name), name])) for name in text_columns.names]
    log.record_choice("text column", (" + " if text_columns.is_joined else ", or else ").join(names))
    if prose_names := text_columns.other_prose_names:
        log.record_choice("other prose, kept as fields", ", ".join(prose_names))
    if not text_columns.is_largest and text_columns.names:
        log.warn(
            f"{text_columns.names[0]!r} is read as the text, though {prose_names[0]!r} has more words. "
            "The --text-column setting selects another column."
        )


def _log_blank_rows(texts: pl.Series, fields: dict[str, pl.Series], text_columns: TextColumns, log: ReadLog) -> None:
    """Log the prose that occurs only in rows with no text, since such rows are in no document."""
    if fields and (is_blank := texts.str.strip_chars_start() == "").any():
        all_cells = pl.concat(fields.values(), rechunk=True)
        is_in_blank_row = np.tile(is_blank.to_numpy(), len(fields))
        cells = all_cells.filter(is_in_blank_row).drop_nulls().unique()
        if len(cells := cells.filter(cells.str.contains(_PROSE_PATTERN))):
            retained_cells = all_cells.filter(~is_in_blank_row)
            column_name = next(iter(text_columns.names), "text")
            reason = f"titles or other fields of rows whose {column_name} column is empty"
            log.omit(reason, cells.filter(~cells.is_in(retained_cells.implode())).sort())
