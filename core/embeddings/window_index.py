"""An index of a text's context windows by word, which every split of that text shares.

Grouping windows by word is the part of a comparison that does not depend on the split, so its result is cached, with
each occurrence's document. Another split then only selects and counts. The index is built in the canonical order of
the documents, so nothing in it depends on which split came first.

A row is an index into the combined vocabulary.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from lexshift.core.embeddings.combined_corpus import CombinedCorpus, CombinedUnits
from lexshift.core.embeddings.external_group_by import BucketFunction, Columns
from lexshift.core.embeddings.occurrence_sampling import is_sampled
from lexshift.core.embeddings.svd_basis import SvdBasis
from lexshift.data.base.arrays import Floats, Ints, concatenate_ranges
from lexshift.data.base.cache import Cache
from lexshift.data.base.cache_entry import Arrays, CacheEntry, compute_digest, release_pages
from lexshift.data.base.memoization import MemoCache, cached_property
from lexshift.data.base.parallel import parallel_map
from lexshift.data.base.progress import Progress

MIN_INDEXED_TOKENS = 2_000_000  # a smaller text is as fast to scan
SAMPLED_RANK_LIMIT = 100  # the stop words among this many most frequent words are half of a text
MAX_SAMPLED_OCCURRENCES = 10_000
BYTES_PER_BUCKET = 100e6  # working memory


@dataclass(frozen=True, eq=False)
class WindowIndex:
    """The windows of the first `word_count` rows, as `SvdBasis.create_counter` extracts them."""

    combined_corpus: CombinedCorpus
    basis: SvdBasis
    word_count: int
    document_order: Ints
    """The document of `combined_corpus` that each of the index's documents is."""
    sampled_rows: Ints
    """The words of which the index holds only `MAX_SAMPLED_OCCURRENCES`."""
    cache: Cache
    _memo: MemoCache = field(default_factory=MemoCache)
    """Holds the buckets. Unlike a cached property, it lets a job that waits for them be cancelled."""

    @classmethod
    def from_combined_corpus(
        cls,
        combined_corpus: CombinedCorpus,
        units: CombinedUnits,
        basis: SvdBasis,
        word_count: int,
        stop_words: frozenset[str],
        cache: Cache,
    ) -> Self | None:
        """Return an index that is built on first use. None for a small or very large text, or split documents."""
        order = combined_corpus.canonical_order
        is_suitable_size = combined_corpus.token_count >= MIN_INDEXED_TOKENS and not combined_corpus.is_very_large
        if not is_suitable_size or len(units.segment_units) != len(order):
            return None
        rows = np.sort(combined_corpus.vocabulary.find_rows(stop_words))
        rows = rows[(rows >= 0) & (rows < min(word_count, SAMPLED_RANK_LIMIT))]
        sampled_rows = rows[combined_corpus.counts[rows] > MAX_SAMPLED_OCCURRENCES]
        return cls(combined_corpus, basis, word_count, order, sampled_rows, cache)

    @cached_property
    def digest(self) -> str:
        """A hash of everything that the contents depend on."""
        sampled_rows = self.sampled_rows.tolist()
        return compute_digest(self.combined_corpus.text_digest, self.basis.digest, self.word_count, sampled_rows)

    def has_all_occurrences(self, rows: Ints) -> bool:
        """Return whether the index is already built, and holds every occurrence of `rows`."""
        is_complete = rows.max() < self.word_count and not np.isin(rows, self.sampled_rows).any()
        return bool(is_complete) and (self.digest in self._memo or self.cache.get("windows", self.digest) is not None)

    def map_documents[Result](
        self, function: BucketFunction[Result], document_groups: Ints, progress: Progress
    ) -> Iterator[Result]:
        """Yield `function` of each bucket of rows, with two columns: the windows, and their documents' groups.

        `document_groups` has a value for each document of the combined corpus. A negative one omits the document.
        """
        groups = document_groups[self.document_order].astype(np.int32)
        is_selected = groups >= 0

        def process_bucket(first_row: int, bucket: Arrays) -> Result:
            selected = np.flatnonzero(is_selected.take(bucket["documents"]))
            columns = bucket["windows"].take(selected, 0), groups.take(bucket["documents"].take(selected))
            return function(first_row, np.searchsorted(selected, bucket["row_offsets"]), columns)

        return self._map_buckets(process_bucket, np.arange(self.word_count), progress)

    def map_samples[Result](
        self, function: BucketFunction[Result], rows: Ints, sampling_rates: Floats, progress: Progress
    ) -> Iterator[Result]:
        """Yield `function` of each bucket of the ascending `rows`, for the occurrences that `is_sampled` selects.

        `sampling_rates` has shape (corpus_count, len(rows)). Each word's occurrences are in the combined corpus's
        order. The columns are their windows, positions and documents, and whether a window may skip a token.
        """
        corpus = self.combined_corpus
        document_starts = corpus.tokens.document_offsets[self.document_order]
        rate_offsets = corpus.get_corpus_indices(document_starts) * len(rows)

        def process_bucket(first_row: int, bucket: Arrays) -> Result:
            row_offsets = bucket["row_offsets"]
            start, end = np.searchsorted(rows, [first_row, first_row + len(row_offsets) - 1]).tolist()
            counts = np.diff(row_offsets)[rows[start:end] - first_row]
            selected = concatenate_ranges(row_offsets[rows[start:end] - first_row], counts)
            word_indices = np.repeat(np.arange(start, end), counts)
            documents = bucket["documents"].take(selected).astype(np.int64)
            positions = document_starts.take(documents) + bucket["offsets"].take(selected)
            rates = sampling_rates.take(rate_offsets.take(documents) + word_indices, mode="clip")
            sample = np.flatnonzero(is_sampled(positions, rates))
            word_indices = word_indices.take(sample)
            sample = sample.take(np.argsort(word_indices << 32 | positions.take(sample)))
            selected = selected.take(sample)
            columns = (
                bucket["windows"].take(selected, 0),
                positions.take(sample),
                self.document_order.take(documents.take(sample)),
                bucket["is_near_removal"].take(selected),
            )
            return function(start, np.searchsorted(word_indices, np.arange(start, end + 1)), columns)

        return self._map_buckets(process_bucket, rows, progress)

    def _map_buckets[Result](
        self, function: Callable[[int, Arrays], Result], rows: Ints, progress: Progress
    ) -> Iterator[Result]:
        """Yield `function(first_row, arrays)` for each bucket that holds any of `rows`, computed in parallel."""
        entries = self._memo.get_or_create(self.digest, lambda: self._load() or self._build(progress), progress)
        first_rows = np.array([entry.metadata["first_row"] for entry in entries])
        indices = np.unique(np.searchsorted(first_rows, rows, "right") - 1).tolist()

        def process_bucket(index: int) -> Result:
            result = function(int(first_rows[index]), entries[index].arrays)
            release_pages(entries[index].arrays["windows"])
            return result

        for count, result in enumerate(parallel_map(process_bucket, indices, BYTES_PER_BUCKET)):
            progress("", count / len(indices))
            yield result

    def _load(self) -> list[CacheEntry] | None:
        """Return the buckets, or None unless all are cached."""
        if (manifest := self.cache.get("windows", self.digest)) is None:
            return None
        entries = [self.cache.get("windows", (self.digest, row)) for row in manifest.metadata["first_rows"]]
        return list(filter(None, entries)) if all(entries) else None

    def _build(self, progress: Progress) -> list[CacheEntry]:
        corpus, rows = self.combined_corpus, np.arange(self.word_count)
        tokens = corpus.tokens.select_documents(self.document_order)
        counter = self.basis.create_counter(corpus.vocabulary, tokens, self.word_count)
        document_dtype = np.min_scalar_type(tokens.document_count)
        offset_dtype = np.min_scalar_type(np.diff(tokens.document_offsets).max())

        def store_bucket(first_row: int, row_offsets: Ints, columns: Columns) -> CacheEntry:
            windows, documents, positions, is_near_removal = columns
            arrays = {
                "row_offsets": row_offsets,
                "windows": windows,
                "documents": documents.astype(document_dtype),
                "offsets": (positions - tokens.document_offsets.take(documents)).astype(offset_dtype),
                "is_near_removal": is_near_removal,
            }
            entry = CacheEntry(arrays, {"first_row": first_row})
            return self.cache.put("windows", (self.digest, first_row), corpus.title, entry)

        def report_progress(stage: str, _: float | None) -> None:
            progress(stage, 0)

        group_by = counter.group_windows(
            counter.id_map[rows],
            corpus.counts[rows],
            report_progress,
            np.where(np.isin(rows, self.sampled_rows), MAX_SAMPLED_OCCURRENCES, np.inf),
            np.arange(tokens.document_count),
            with_positions=True,
        )
        entries = list(group_by.map_buckets(store_bucket, report_progress))
        manifest = CacheEntry({}, {"first_rows": [entry.metadata["first_row"] for entry in entries]})
        self.cache.put("windows", self.digest, corpus.title, manifest)
        return entries
