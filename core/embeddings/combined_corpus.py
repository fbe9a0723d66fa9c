"""Several corpora concatenated under one vocabulary, and their sampling units in one numbering.

A position is a token offset in the concatenation. A row is an index into the combined vocabulary.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import xxhash

from lexshift.core.embeddings.context_windows import PADDING_ID, extract_context_windows
from lexshift.core.sampling.design import SamplingDesign
from lexshift.core.sampling.units import assign_clusters, describe_units, get_unit_warning
from lexshift.data.base.arrays import Ints, Mask, lengths_to_offsets, take_segments, to_row_array
from lexshift.data.base.cache import Cache
from lexshift.data.base.cache_entry import Arrays, CacheEntry, compute_digest
from lexshift.data.base.memoization import cached_property
from lexshift.data.base.parallel import parallel_map
from lexshift.data.base.progress import Progress
from lexshift.data.base.resources import get_thread_limit
from lexshift.data.base.vocabulary import Vocabulary, argsort_by_frequency
from lexshift.data.corpus import tokens as tokens_module
from lexshift.data.corpus.corpus import Corpus, merge_corpus_vocabularies
from lexshift.data.corpus.query import Occurrences, Query
from lexshift.data.corpus.tokens import Tokens
from lexshift.data.language.stop_words import is_content_word
from lexshift.data.store.id_views import ConcatenatedView, RemappedView, find_positions, load_ids

STAGE = "Combining the corpora"


@dataclass(frozen=True, eq=False)
class CombinedCorpus:
    """The concatenation of `corpora`."""

    corpora: Sequence[Corpus]
    arrays: Arrays
    """The contents of the cache entry, which `_combine_corpora` describes."""
    digest: str
    text_digest: str
    """The same for any split or order of the same documents. For a very large text, they must be of one store."""

    @classmethod
    def from_corpora(cls, corpora: Sequence[Corpus], cache: Cache, progress: Progress) -> CombinedCorpus:
        """Load or build the concatenation."""
        digest = cls.compute_cache_key(corpora)
        entry = cache.get_or_create(
            "pool", digest, _format_title(corpora), lambda: _combine_corpora(corpora, digest, progress)
        )
        return cls(corpora, entry.arrays, digest, entry.metadata["text_digest"])

    @staticmethod
    def compute_cache_key(corpora: Sequence[Corpus]) -> str:
        """Return `digest`. That of a very large text also covers its stores, which determine its sample."""
        digests = [corpus.digest for corpus in corpora]
        if sum(corpus.token_count for corpus in corpora) > tokens_module.MAX_SAMPLE_TOKENS:
            digests += [corpus.store.digest for corpus in corpora]
        return compute_digest(digests)

    @property
    def title(self) -> str:
        """The name of its entries in a cache listing."""
        return _format_title(self.corpora)

    @property
    def labels(self) -> list[str]:
        """Each corpus's label."""
        return [corpus.label for corpus in self.corpora]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The words in descending order of frequency, which does not depend on the order of the corpora."""
        return Vocabulary(self.arrays)

    @property
    def word_to_row(self) -> Mapping[str, int]:
        """Each word's row."""
        return self.vocabulary.rows

    @property
    def counts(self) -> Ints:
        """Each word's frequency in all the corpora."""
        return self.arrays["counts"]

    @cached_property
    def tokens(self) -> Tokens:
        """The concatenated text, as rows."""
        ids = _concatenate_ids(self.corpora, self.arrays) if self.is_very_large else self.arrays["ids"]
        return Tokens(ids, self.arrays["document_offsets"], len(self.counts))

    @property
    def corpus_offsets(self) -> Ints:
        """The position at which each corpus begins, and then the token count."""
        offsets: Ints = self.arrays["document_offsets"][self.arrays["corpus_document_offsets"]]
        return offsets

    @property
    def token_count(self) -> int:
        return int(self.arrays["document_offsets"][-1])

    @property
    def is_very_large(self) -> bool:
        """Whether the text is read through a view, and is sampled to fit a basis."""
        return "ids" not in self.arrays

    @property
    def canonical_order(self) -> Ints:
        """The documents in an order that is the same wherever `text_digest` is."""
        return self.arrays["canonical_order"]

    def get_frequent_rows(self, min_count: int, stop_words: frozenset[str] | None) -> Ints:
        """Return the rows of words with at least `min_count` occurrences. With `stop_words`, only content words."""
        frequent_words = self.vocabulary[: int((self.counts >= min_count).sum())]
        return np.flatnonzero([stop_words is None or is_content_word(word, stop_words) for word in frequent_words])

    def get_corpus_tokens(self, corpus_index: int) -> Tokens:
        """Return the text of one corpus, in the combined vocabulary."""
        start, end = self.arrays["corpus_document_offsets"][corpus_index : corpus_index + 2]
        return self.tokens.select_documents(np.arange(start, end))

    def get_counts(self, corpus_indices: Sequence[int] | Ints) -> Ints:
        """Return each word's total frequency in those corpora."""
        rows, counts = (
            take_segments(self.arrays[name], self.arrays["corpus_word_offsets"], np.asarray(corpus_indices))[0]
            for name in ("corpus_word_rows", "corpus_word_counts")
        )
        return np.bincount(rows, counts, len(self.counts)).astype(np.int64)

    def get_word_rows(self, corpus_index: int) -> Ints:
        """Return the row of each word of one corpus's own vocabulary."""
        start, end = self.arrays["corpus_word_offsets"][corpus_index : corpus_index + 2]
        return self.arrays["corpus_word_rows"][start:end]

    def scatter_word_values(self, corpus_index: int, values: Ints) -> Ints:
        """Reorder `values` from one corpus's vocabulary to the combined one. Its absent words have 0."""
        scattered_values = np.zeros(len(self.counts), values.dtype)
        scattered_values[self.get_word_rows(corpus_index)] = values
        return scattered_values

    def find_row(self, word: str) -> int | None:
        """Return the row of `word`, or else of its most frequent form in another letter case, or None."""
        return self.vocabulary.find_row(word, self.corpora[0].is_lower_case)

    def find_occurrences(self, query: Query) -> Occurrences:
        """Return the matches of `query`, in text order."""
        if query.is_word:
            starts = find_positions(self.tokens.ids, to_row_array(self.find_row(query.name)))
            return Occurrences(starts, starts + 1)
        return self.combine_occurrences([query.find_occurrences(corpus) for corpus in self.corpora])

    def combine_occurrences(self, corpus_occurrences: Sequence[Occurrences]) -> Occurrences:
        """Convert each corpus's occurrences, which are offsets in its unphrased tokens, to combined positions."""
        spans = [
            np.array(corpus.to_phrased_spans(occurrences.starts, occurrences.ends)) + offset
            for corpus, occurrences, offset in zip(
                self.corpora, corpus_occurrences, self.corpus_offsets[:-1], strict=True
            )
        ]
        return Occurrences(*np.hstack(spans))

    def get_corpus_indices(self, positions: Ints) -> Ints:
        """Return the corpus that contains each position."""
        return np.searchsorted(self.corpus_offsets, positions, "right") - 1

    def count_by_corpus(self, occurrences: Occurrences) -> Ints:
        """Return how many of the sorted `occurrences` are in each corpus."""
        return np.diff(np.searchsorted(occurrences.starts, self.corpus_offsets))

    def get_document_indices(self, positions: Ints) -> Ints:
        """Return the document that contains each position."""
        return np.searchsorted(self.tokens.document_offsets, positions, "right") - 1

    def get_context_windows(self, occurrences: Occurrences, window_size: int) -> tuple[Ints, Mask]:
        """Return the rows of the tokens around each occurrence, and a mask of those within its document.

        Both have shape (len(occurrences), 2 * window_size), in text order. Masked entries hold row 0, a valid index.
        """
        tokens = self.tokens
        rows = extract_context_windows(
            tokens.ids, tokens.document_offsets, occurrences.starts, occurrences.ends, window_size
        )
        is_in_document = rows != PADDING_ID
        return np.maximum(rows, 0, out=rows), is_in_document


@dataclass(frozen=True, eq=False)
class CombinedUnits:
    """The sampling units of all the corpora in a `CombinedCorpus`.

    A segment is a document, or a part of one if it was split into several units.
    """

    segment_offsets: Ints
    """The position at which each segment begins, and then the token count."""
    segment_units: Ints
    """Each segment's unit."""
    corpus_indices: Ints
    """Each unit's corpus, in ascending order."""
    strata: Ints
    """Each unit's stratum."""
    cluster_ids: Ints
    """Each unit's cluster. Paired units, such as one country's text in two periods, share one."""
    description: str
    warning: str
    """What a test on these units cannot show, or an empty string."""
    digest: str

    @classmethod
    def from_design(cls, combined_corpus: CombinedCorpus, design: SamplingDesign, cache: Cache) -> CombinedUnits:
        """Load or build the units that `design` specifies."""
        entry = cache.get_or_create(
            "poolunits",
            (combined_corpus.digest, design.digest),
            combined_corpus.title,
            lambda: _combine_units(combined_corpus, design),
        )
        return cls(
            segment_offsets=entry.arrays["segment_offsets"],
            segment_units=entry.arrays["segment_units"],
            corpus_indices=entry.arrays["corpus_indices"],
            strata=entry.arrays["strata"],
            cluster_ids=entry.arrays["cluster_ids"],
            description=entry.metadata["description"],
            warning=entry.metadata["warning"],
            digest=entry.digest,
        )

    @property
    def token_counts(self) -> Ints:
        """The size of each unit."""
        return np.bincount(self.segment_units, np.diff(self.segment_offsets)).astype(np.int64)

    def get_unit_indices(self, positions: Ints) -> Ints:
        """Return the unit that contains each position."""
        unit_indices: Ints = self.segment_units[np.searchsorted(self.segment_offsets, positions, "right") - 1]
        return unit_indices


def _format_title(corpora: Sequence[Corpus]) -> str:
    return (" and " if len(corpora) < 3 else " to ").join(dict.fromkeys([corpora[0].label, corpora[-1].label]))


def _combine_corpora(corpora: Sequence[Corpus], digest: str, progress: Progress) -> CacheEntry:
    """Return the cache entry of a `CombinedCorpus`.

    "corpus_word_rows" and "corpus_word_counts" list each corpus's own vocabulary in turn, delimited by
    "corpus_word_offsets". "ids" is omitted for a very large text, which is read through a view instead.
    """
    # A large corpus is counted on all cores, and a small one on a single core.
    map_corpora = parallel_map if len(corpora) > 4 * get_thread_limit() else map
    progress(STAGE, 0)
    for index, _ in enumerate(map_corpora(lambda corpus: corpus.words, corpora), 1):
        progress(STAGE, index / len(corpora))
    sorted_words, corpus_word_indices = merge_corpus_vocabularies(corpora)
    word_indices = np.concatenate(corpus_word_indices)
    corpus_word_counts = np.concatenate([corpus.counts for corpus in corpora])
    counts = np.bincount(word_indices, corpus_word_counts, len(sorted_words)).astype(np.int64)
    order = argsort_by_frequency(counts)
    rows = np.zeros(len(counts), np.int32)
    rows[order] = np.arange(len(order))
    vocabulary = sorted_words.take_subset(order)
    texts = [corpus.tokens for corpus in corpora]
    corpus_offsets = lengths_to_offsets(np.array([len(text.ids) for text in texts]))
    arrays = {
        **vocabulary.arrays,
        "counts": counts[order],
        "document_offsets": _concatenate_document_offsets(texts, corpus_offsets[:-1], corpus_offsets[-1]),
        "corpus_document_offsets": lengths_to_offsets(np.array([text.document_count for text in texts])),
        "corpus_word_rows": rows[word_indices],
        "corpus_word_counts": corpus_word_counts,
        "corpus_word_offsets": lengths_to_offsets(np.array(list(map(len, corpus_word_indices)))),
    }
    contents = {"words": vocabulary.word_bytes}
    document_keys: Ints
    if corpus_offsets[-1] <= tokens_module.MAX_SAMPLE_TOKENS:
        ids = arrays["ids"] = load_ids(_concatenate_ids(corpora, arrays))
        documents = (ids[start:end].data for start, end in pairwise(arrays["document_offsets"].tolist()))
        document_keys, origin = np.fromiter(map(xxhash.xxh3_64_intdigest, documents), np.uint64), ""
    else:  # hashing the text would take another pass over it
        document_keys, origin = _locate_documents(corpora, digest)
        contents["counts"] = arrays["counts"]
    document_order = arrays["canonical_order"] = np.argsort(document_keys, kind="stable")
    contents |= {"keys": document_keys[document_order], "lengths": np.diff(arrays["document_offsets"])[document_order]}
    return CacheEntry(arrays, {"text_digest": CacheEntry(contents, {"origin": origin}).digest})


def _locate_documents(corpora: Sequence[Corpus], digest: str) -> tuple[Ints, str]:
    """Return each document's first passage and the store's digest; or its index and `digest`, for several stores."""
    if any(corpus.store is not corpora[0].store for corpus in corpora):
        return np.arange(sum(corpus.document_count for corpus in corpora)), digest
    first_passages = [corpus.passages[corpus.document_first_passages] for corpus in corpora]
    return np.concatenate(first_passages), corpora[0].store.digest


def _concatenate_document_offsets(texts: Sequence[Tokens], text_starts: Ints, token_count: int) -> Ints:
    starts = [text.document_offsets[:-1] + start for text, start in zip(texts, text_starts, strict=True)]
    return np.concatenate([*starts, [token_count]])


def _concatenate_ids(corpora: Sequence[Corpus], arrays: Arrays) -> ConcatenatedView:
    id_maps = np.split(arrays["corpus_word_rows"], arrays["corpus_word_offsets"][1:-1])
    views = [
        RemappedView(corpus.tokens.ids, id_map)
        for corpus, id_map in zip(corpora, id_maps, strict=True)
        if corpus.token_count
    ]
    return ConcatenatedView(views, are_independent=False)


def _combine_units(combined_corpus: CombinedCorpus, design: SamplingDesign) -> CacheEntry:
    corpus_offsets = combined_corpus.corpus_offsets
    nonempty_indices = np.flatnonzero(np.diff(corpus_offsets)).tolist()
    corpus_units = design.build_units(
        [combined_corpus.corpora[index] for index in nonempty_indices],
        [combined_corpus.get_corpus_tokens(index) for index in nonempty_indices],
    )
    texts = [units.tokens for units in corpus_units]
    unit_counts = np.array(list(map(len, corpus_units)))
    unit_offsets = lengths_to_offsets(unit_counts)[:-1]
    arrays = {
        "segment_offsets": _concatenate_document_offsets(texts, corpus_offsets[nonempty_indices], corpus_offsets[-1]),
        "segment_units": np.concatenate(
            [units.document_units + offset for units, offset in zip(corpus_units, unit_offsets, strict=True)]
        ),
        "corpus_indices": np.repeat(nonempty_indices, unit_counts),
        "strata": np.concatenate([units.stratum_indices for units in corpus_units]),
        "cluster_ids": assign_clusters(corpus_units),
    }
    return CacheEntry(arrays, {"description": describe_units(corpus_units), "warning": get_unit_warning(corpus_units)})
