"""Selecting each corpus's documents from a store: filtering, splitting and deduplication. No source is read again."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lexshift.data.base.arrays import Ints, Mask, concatenate_ranges, get_segment_ranges, lengths_to_offsets
from lexshift.data.base.cache import Cache
from lexshift.data.base.cache_entry import CacheEntry
from lexshift.data.base.errors import InputError
from lexshift.data.base.normalization import get_natural_sort_key
from lexshift.data.base.polars import pl
from lexshift.data.fields.catalog import FieldCatalog
from lexshift.data.fields.date_binning import bin_dates
from lexshift.data.fields.date_column import parse_date_column
from lexshift.data.fields.dates import DateBins
from lexshift.data.fields.documents import DocumentIndex
from lexshift.data.fields.field import MISSING, Field, find_value_indices
from lexshift.data.fields.filters import Condition
from lexshift.data.fields.groups import assign_groups
from lexshift.data.fields.period_bins import bin_periods, get_period_source, select_default_bins
from lexshift.data.store.near_duplicates import load_near_duplicates
from lexshift.data.store.shard import LINKS_REASON, UNDECODABLE_REASON
from lexshift.data.store.store import Store

MAX_CORPUS_COUNT = 500
DUPLICATES, NEAR_DUPLICATES = "duplicate documents", "near-duplicates"
NO_VALUE_PREFIX, NO_TEXT_REASON = "rows with no ", "rows with no text"
OUTSIDE_BINS, OUTSIDE_GROUPS = "rows outside the bins", "rows in no group"
UNSPLIT_LABEL = ""
"""The label of a source that is not split."""


@dataclass(frozen=True)
class Selection:
    """The assignment of a store's rows to corpora, with the reasons for everything that was removed or changed.

    In the dictionaries of rows, a row is repeated once for each instance, such as each link that it contained.
    """

    labels: list[str]
    corpus_indices: Ints
    """Each store row's index into `labels`, or `MISSING`."""
    rows: Ints
    """The selected rows, sorted by corpus and then by document."""
    is_document_start: Mask
    """Whether each of `rows` is the first of its document."""
    dropped_rows: dict[str, Ints]
    """The rows that lost input, by reason."""
    cleaned_rows: dict[str, Ints]
    """The rows that each cleaning step changed."""
    excluded_rows: dict[str, Ints]
    """The rows that --where, --groups or --bins excluded, by reason."""
    dropped_row_reasons: list[str]
    """The keys of `dropped_rows` that remove whole rows."""
    unapplied_options: dict[str, str]
    """An error message for each option that did not apply to this store."""
    warnings: list[str]
    """A message for each group that lists a value that no row has."""

    def count_by_corpus(self, rows_by_reason: dict[str, Ints]) -> list[dict[str, int]]:
        """Return each corpus's non-zero row counts by reason. A row in no corpus is counted for all of them."""
        corpus_counts: list[dict[str, int]] = [{} for _ in self.labels]
        for reason, rows in rows_by_reason.items():
            counts = np.bincount(self.corpus_indices[rows] + 1, minlength=len(self.labels) + 1)
            for counts_by_reason, count in zip(corpus_counts, (counts[1:] + counts[0]).tolist(), strict=True):
                if count:
                    counts_by_reason[reason] = count
        return corpus_counts


@dataclass(frozen=True)
class CorpusPassages:
    """The part of a selection that makes one corpus. `Corpus` describes the fields."""

    passages: Ints
    document_first_passages: Ints
    label: str
    digest: str
    dropped_counts: dict[str, int]
    cleaned_counts: dict[str, int]
    excluded_counts: dict[str, int]


@dataclass(frozen=True)
class SelectedPassages:
    """The cached form of a `Selection`, in passages instead of rows."""

    passages: Ints
    """The passages of all `corpora`, concatenated."""
    corpora: list[CorpusPassages]
    dropped_token_counts: dict[str, int]
    unapplied_options: dict[str, str]
    warnings: list[str]

    @classmethod
    def from_entry(cls, entry: CacheEntry) -> SelectedPassages:
        """Read an entry that `build_selection_entry` wrote."""
        arrays, metadata = entry.arrays, entry.metadata
        passages, document_starts, offsets = arrays["passages"], arrays["document_starts"], arrays["corpus_offsets"]
        starts_by_corpus = np.split(document_starts, np.searchsorted(document_starts, offsets[1:-1]))
        corpora = [
            CorpusPassages(passages[offsets[i] : offsets[i + 1]], starts_by_corpus[i] - offsets[i], **attributes)
            for i, attributes in enumerate(metadata["corpora"])
        ]
        return cls(
            passages, corpora, metadata["dropped_token_counts"], metadata["unapplied_options"], metadata["warnings"]
        )


def select_rows(documents: DocumentIndex, cache: Cache) -> Selection:
    """Apply the selection settings of `documents.fields` to the rows of its store."""
    fields = documents.fields
    store = documents.store
    settings = fields.settings
    has_text = ~store.get_row_array("is_blank")
    keep_mask, unapplied_options = filter_rows(fields, settings.where)
    excluded_rows: dict[str, Ints] = {
        f"rows that fail {' and '.join(settings.where)}": np.flatnonzero(~keep_mask & has_text)
    }
    dropped_rows: dict[str, Ints] = {}
    if settings.id_column and documents.id_field_name is None:
        unapplied_options["--id-column"] = _describe_missing_field(fields, settings.id_column)

    document_ids = documents.get_document_ids()
    if settings.over:
        period_source = get_period_source(fields)
        bins = settings.bins or select_default_bins([(period_source, keep_mask & has_text)], settings.dates)
        periods = bin_periods(period_source, bins, settings.dates)
        periods.raise_deferred_error(keep_mask & has_text, store.get_row_location)
        is_unknown = (periods.codes < 0) & (period_source.without_placeholders.codes < 0)
        dropped_rows[NO_VALUE_PREFIX + period_source.name] = np.flatnonzero(keep_mask & has_text & is_unknown)
        excluded_rows[OUTSIDE_BINS] = np.flatnonzero(keep_mask & has_text & ~is_unknown & (periods.codes < 0))
        keep_mask &= periods.codes >= 0
        if document_ids is not None:  # a document lies in one period, as it does in one corpus
            document_ids = np.unique(document_ids, return_inverse=True)[1] * len(periods.values) + periods.codes

    corpus_indices: Ints
    labels, corpus_indices = [UNSPLIT_LABEL], np.zeros(len(keep_mask), np.int64)
    warnings = []
    if split_field := get_split_field(fields):
        if settings.groups:
            groups = assign_groups(split_field, keep_mask & has_text, fields)
            labels, corpus_indices, warnings = groups.labels, groups.group_indices, groups.warnings
            unapplied_options |= groups.errors
        else:
            labels, corpus_indices = _split_rows(split_field, keep_mask & has_text, fields)
        is_left_out = keep_mask & has_text & (corpus_indices < 0)
        is_unknown = (parse_date_column(split_field, settings.dates) if settings.split_bins else split_field).codes < 0
        dropped_rows[NO_VALUE_PREFIX + split_field.name] = np.flatnonzero(is_left_out & is_unknown)
        if settings.groups or settings.split_bins:
            reason = OUTSIDE_GROUPS if settings.groups else OUTSIDE_BINS
            excluded_rows[reason] = np.flatnonzero(is_left_out & ~is_unknown)
    elif settings.by or settings.split_bins:
        unapplied_options["--by"] = _describe_missing_field(fields, settings.by)
    corpus_indices = np.where(keep_mask, corpus_indices, MISSING)
    dropped_row_reasons = [*dropped_rows, *([] if settings.keep_duplicates else [DUPLICATES, NEAR_DUPLICATES])]
    for table in fields.metadata_tables:
        reason = f"the fields of rows that {os.path.basename(table.path)} lacks"
        unmatched_rows = np.flatnonzero(table.unmatched_mask & keep_mask & has_text)
        dropped_rows[reason] = np.append(dropped_rows.get(reason, unmatched_rows[:0]), unmatched_rows)
    dropped_rows[NO_TEXT_REASON] = np.flatnonzero((corpus_indices >= 0) & ~has_text)

    is_selected = (corpus_indices >= 0) & has_text
    if not settings.keep_duplicates:
        dropped_rows |= find_duplicate_rows(store, np.flatnonzero(is_selected), corpus_indices, cache)
        is_selected[np.append(dropped_rows[DUPLICATES], dropped_rows[NEAR_DUPLICATES])] = False
    row_lists = {name: store.get_row_list(name) for name in (LINKS_REASON, UNDECODABLE_REASON, *store.cleaning_steps)}
    cleaned_rows = {name: rows[is_selected[rows]] for name, rows in row_lists.items()}
    dropped_rows |= {name: cleaned_rows.pop(name) for name in (LINKS_REASON, UNDECODABLE_REASON)}
    rows, is_document_start = _group_into_documents(store, np.flatnonzero(is_selected), corpus_indices, document_ids)
    return Selection(
        labels,
        corpus_indices,
        rows,
        is_document_start,
        dropped_rows,
        cleaned_rows,
        excluded_rows,
        dropped_row_reasons,
        unapplied_options,
        warnings,
    )


def build_selection_entry(selection: Selection, store: Store) -> CacheEntry:
    """Return `selection` as the cache entry that `SelectedPassages.from_entry` reads."""
    rows, is_document_start = selection.rows, selection.is_document_start
    row_offsets = np.searchsorted(selection.corpus_indices[rows], np.arange(len(selection.labels) + 1))
    text_hashes = store.get_row_array("text_hash")[rows]
    digests = [
        CacheEntry({"text_hashes": text_hashes[start:end], "is_document_start": is_document_start[start:end]}).digest
        for start, end in pairwise(row_offsets.tolist())
    ]
    columns = {
        "label": selection.labels,
        "digest": digests,
        "dropped_counts": selection.count_by_corpus(selection.dropped_rows),
        "cleaned_counts": selection.count_by_corpus(selection.cleaned_rows),
        "excluded_counts": selection.count_by_corpus(selection.excluded_rows),
    }
    metadata = {
        "corpora": [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)],
        "dropped_token_counts": {
            reason: int(store.row_lengths[selection.dropped_rows[reason]].sum())
            for reason in selection.dropped_row_reasons
        },
        "unapplied_options": selection.unapplied_options,
        "warnings": selection.warnings,
    }
    passage_offsets = lengths_to_offsets(np.diff(store.row_passage_offsets)[rows])
    range_starts, range_ends = get_segment_ranges(store.row_passage_offsets, rows)
    arrays = {
        "passages": concatenate_ranges(range_starts, range_ends - range_starts),
        "document_starts": passage_offsets[:-1][is_document_start],
        "corpus_offsets": passage_offsets[row_offsets],
    }
    return CacheEntry(arrays, metadata)


def filter_rows(fields: FieldCatalog, conditions: Sequence[str]) -> tuple[Mask, dict[str, str]]:
    """Return a mask of the rows that meet all `conditions`, and a message for each option that matches nothing."""
    has_text = ~fields.store.get_row_array("is_blank")
    keep_mask, unapplied_options = np.ones(len(has_text), bool), fields.unapplied_options
    for condition in map(Condition.parse, conditions):
        field = fields[condition.field_name]
        keep_mask &= condition.evaluate(
            field, keep_mask & has_text, fields.settings.dates, fields.store.get_row_location
        )
        unapplied_options |= condition.describe_unknown_values(field)
    return keep_mask, unapplied_options


def get_split_field(fields: FieldCatalog) -> Field | None:
    """Return the field that --by names or that --bins implies, or None if there is no such field."""
    if name := fields.settings.by:
        return fields[name] if fields.find_names(name) else None
    return fields.date_field if fields.settings.split_bins else None


def _describe_missing_field(fields: FieldCatalog, name: str | None) -> str:
    """Return the message for a missing field, or raise it if the store has a table.

    Plain text may lack a field that another source has. `name` is None for the date field.
    """
    message = fields.describe_missing_field(name or fields.settings.date_field or "date")
    if any(source.is_table for source in fields.store.sources):
        raise InputError(message)
    return message


def _split_rows(split_field: Field, needed_mask: Mask, fields: FieldCatalog) -> tuple[list[str], Ints]:
    """Return the labels in order, and each row's index into them."""
    settings = fields.settings
    bins = DateBins.parse(settings.split_bins) if settings.split_bins else None
    label_field = bin_dates(split_field, bins, settings.dates) if bins else split_field
    label_field.raise_deferred_error(needed_mask, fields.store.get_row_location)
    used_codes = np.flatnonzero(np.bincount(label_field.codes[needed_mask & (label_field.codes >= 0)]))
    if len(used_codes) > MAX_CORPUS_COUNT * (12 if bins else 1):
        raise InputError(
            f"--by {split_field.name} gives {len(used_codes):,} groups, and the limit is {MAX_CORPUS_COUNT}. "
            "Choose another field, keep fewer with --where, merge values with --groups, or group dates with --bins."
        )
    labels = [period.label for period in bins.ranges] if bins else []
    labels = labels or sorted(label_field.values.gather(used_codes), key=get_natural_sort_key)
    return labels, label_field.broadcast_to_rows(
        find_value_indices(label_field.values, Field.from_series("", pl.Series(labels, dtype=pl.String)).values),
        MISSING,
    )


def find_duplicate_rows(store: Store, rows: Ints, corpus_indices: Ints, cache: Cache) -> dict[str, Ints]:
    """Return those of `rows` that exactly or nearly repeat an earlier row of the same corpus, by reason."""
    near_duplicates = load_near_duplicates(store, cache)
    copy_rows, original_rows = near_duplicates.copy_rows, near_duplicates.original_rows
    text_hashes = store.get_row_array("text_hash")
    rows = rows[near_duplicates.is_similar[rows]]

    def mark_repeats(hashes: Ints) -> Mask:
        return ~pl.Series(hashes[rows] + corpus_indices[rows].astype(np.uint64)).is_first_distinct().to_numpy()

    is_exact = mark_repeats(text_hashes) & store.get_row_array("can_be_duplicate")[rows]
    is_near = np.zeros(len(rows), bool)
    if len(copy_rows):
        is_in_cluster = np.isin(rows, np.append(copy_rows, original_rows))
        text_hashes[copy_rows] = text_hashes[original_rows]
        is_near = mark_repeats(text_hashes) & is_in_cluster & ~is_exact
    return {DUPLICATES: rows[is_exact], NEAR_DUPLICATES: rows[is_near]}


def _group_into_documents(
    store: Store, rows: Ints, corpus_indices: Ints, document_ids: Ints | None
) -> tuple[Ints, Mask]:
    """Sort `rows` by corpus and document, and mark each document's first. Documents with no tokens are removed."""
    if document_ids is None:
        rows = rows[store.row_lengths[rows] > 0]
        return rows[np.argsort(corpus_indices[rows].astype(np.int16), kind="stable")], np.ones(len(rows), bool)
    frame = pl.DataFrame(
        {"row": rows, "corpus": corpus_indices[rows], "document": document_ids[rows], "length": store.row_lengths[rows]}
    )
    frame = frame.with_columns(
        first_row=pl.min("row").over("corpus", "document"), token_count=pl.sum("length").over("corpus", "document")
    )
    frame = frame.filter(pl.col("token_count") > 0).sort("corpus", "first_row", "row")
    return frame["row"].to_numpy(), (frame["row"] == frame["first_row"]).to_numpy()
