"""A corpus: a selection of a store's documents, whose tokens are read only when a result needs them.

Words have two numberings. A *lexicon id* is shared by all corpora of a store; `token_ids` and searches use it. A
*row* indexes the corpus's own `words`, most frequent first; `tokens`, counting and training use it.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np

from lexshift.data.base.arrays import Ints, Mask, find_run_starts, lengths_to_offsets, to_row_array
from lexshift.data.base.cache import Cache
from lexshift.data.base.cache_entry import Arrays, CacheEntry, compute_digest
from lexshift.data.base.memoization import cached_property
from lexshift.data.base.parallel import parallel_map
from lexshift.data.base.vocabulary import Vocabulary, argsort_by_frequency, merge_vocabularies
from lexshift.data.corpus.tokens import DocumentStatistics, Tokens, compute_document_statistics
from lexshift.data.fields.catalog import FieldCatalog
from lexshift.data.fields.documents import DocumentIndex
from lexshift.data.language.tokenizer import Tokenizer
from lexshift.data.store.id_views import (
    IdSequence,
    RemappedView,
    SegmentView,
    find_positions,
    fits_in_memory,
    load_ids,
)
from lexshift.data.store.lexicon import Lexicon
from lexshift.data.store.store import Store

MIN_DOMINANT_RATE_RATIO = 20  # a word's rate in one document, over its rate in the others
MIN_SAMPLED_WORD_COUNT = 5_000_000  # occurrences in the store


@dataclass(frozen=True, eq=False)
class Corpus:
    """A labelled sequence of documents. Token positions are those of `unphrased`, unless a method says otherwise."""

    label: str
    documents: DocumentIndex = field(repr=False)
    passages: Ints = field(repr=False)
    """Indices of the store's passages, in text order."""
    document_first_passages: Ints = field(repr=False)
    """The index in `passages` of each document's first passage."""
    _: KW_ONLY
    dropped_counts: Mapping[str, int]
    """How many rows, files or tokens were dropped, by reason."""
    dropped_token_counts: Mapping[str, int]
    """The tokens lost to each reason that drops whole rows, summed over all corpora of the store."""
    cleaned_counts: Mapping[str, int]
    """How many changes each cleaning step made."""
    excluded_counts: Mapping[str, int]
    """How many rows --where, --groups and --bins excluded, by reason."""
    selection_warnings: Sequence[str] = ()
    """Messages about the selection of all corpora of the store, such as a value in --groups that no row has."""
    digest: str = field(repr=False)
    """Depends only on the text, so that two selections of the same text share a model."""
    fields_digest: str = field(repr=False)
    """Also depends on the fields and the selection settings."""
    cache: Cache = field(repr=False)
    language: str
    lexicon: Lexicon = field(repr=False)
    selected_token_count: int
    """The size of all the corpora that were selected from the store with this one."""

    @property
    def store(self) -> Store:
        return self.documents.store

    @property
    def unphrased(self) -> Corpus:
        """The corpus before phrases were joined, with one token for each of the store's."""
        return self

    @property
    def is_lower_case(self) -> bool:
        return self.store.tokenizer.mode == "unicode"

    @property
    def fields(self) -> FieldCatalog:
        return self.documents.fields

    @cached_property
    def passage_offsets(self) -> Ints:
        """Each passage's token offset, shape (len(passages) + 1,)."""
        return lengths_to_offsets(self.store.passage_lengths[self.passages])

    @cached_property
    def document_offsets(self) -> Ints:
        """Each document's token offset, shape (document_count + 1,)."""
        offsets: Ints = self.passage_offsets[np.append(self.document_first_passages, len(self.passages))]
        return offsets

    @property
    def token_count(self) -> int:
        return int(self.passage_offsets[-1])

    @property
    def document_count(self) -> int:
        return len(self.document_first_passages)

    @cached_property
    def store_rows(self) -> Ints:
        """The store row of each passage, which indexes the fields."""
        rows: Ints = self.store.find_rows(self.passages)
        return rows

    @cached_property
    def token_ids(self) -> IdSequence:
        """The unphrased text as lexicon ids. Unlike `tokens`, it does not need the words to be counted first."""
        ids = SegmentView(self.lexicon.token_ids, self.store.passage_offsets, self.passages)
        return load_ids(ids) if fits_in_memory(self.selected_token_count) else ids

    @cached_property
    def words(self) -> Vocabulary:
        """The vocabulary by descending frequency, so the words above any minimum count are a prefix."""
        return Vocabulary(self._vocabulary_arrays)

    @property
    def rows(self) -> Mapping[str, int]:
        """The index in `words` of each word."""
        return self.words.rows

    @property
    def counts(self) -> Ints:
        """The token frequency of each of `words`."""
        return self._vocabulary_arrays["counts"]

    @cached_property
    def tokens(self) -> Tokens:
        """The text as indices into `words`, with any phrases joined."""
        rows = np.full(len(self.lexicon.words), -1, np.int32)
        rows[self._lexicon_ids] = np.arange(len(self.words))
        return Tokens(RemappedView(self.token_ids, rows), self.document_offsets, len(self.words))

    @property
    def document_frequencies(self) -> Ints:
        """The number of documents that contain each of `words`."""
        return self._document_statistics.document_frequencies

    def find_row(self, word: str) -> int | None:
        """Return the row of `word`, or else of its most frequent variant in another letter case, or None."""
        return self.words.find_row(word, self.is_lower_case)

    def find_lexicon_id(self, word: str) -> int | None:
        """Return the lexicon id of the form that `find_row` selects. The word may occur only in another corpus."""
        if self.is_lower_case:
            return self.lexicon.words.find_row(word, is_lower_case=True)
        row = self.find_row(word)
        return None if row is None else self.lexicon.words.rows.get(self.words[row])

    def has_word(self, word: str) -> bool:
        """Return whether `word` is a single token of the lexicon."""
        return self.find_lexicon_id(word) is not None

    def get_frequencies(self, word: str) -> tuple[int, int]:
        """Return the token frequency and the document frequency of `word`."""
        row = self.find_row(word)
        return (0, 0) if row is None else (int(self.counts[row]), int(self.document_frequencies[row]))

    def is_dominated_by_one_document(self, rows: Ints) -> Mask:
        """Return whether one document has most occurrences of each word in `rows`, at many times the others' rate.

        The rate matters because, among a few books, the longest has most occurrences of any word.
        """
        max_counts = self._document_statistics.max_counts[rows]
        lengths = self._document_statistics.max_document_lengths[rows]
        other_counts = self.counts[rows] - max_counts
        expected_counts = max_counts / lengths * (self.token_count - lengths)
        mask: Mask = (max_counts > other_counts) & (expected_counts > MIN_DOMINANT_RATE_RATIO * (other_counts + 1))
        return mask

    def find_word_spans(self, word: str) -> tuple[Ints, Ints]:
        """Return the start and end positions of each occurrence of `word`, in text order."""
        starts = find_positions(self.token_ids, to_row_array(self.find_lexicon_id(word)))
        return starts, starts + 1

    def sample_positions(self, word: str, sample_size: int) -> Ints | None:
        """Return the positions of about `sample_size` random occurrences, for a word too frequent to search in full.

        Returns None if `word` has fewer than `MIN_SAMPLED_WORD_COUNT` occurrences, or if phrases are joined.
        """
        word_id = self.find_lexicon_id(word)
        if word_id is None or self.lexicon.counts[word_id] < MIN_SAMPLED_WORD_COUNT or self.unphrased is not self:
            return None
        rate = min(1, sample_size * self.store.token_count / self.lexicon.counts[word_id] / max(1, self.token_count))
        candidates = np.random.default_rng(0).geometric(rate, int(rate * self.token_count)).cumsum() - 1
        candidates = candidates[candidates < self.token_count]
        positions: Ints = candidates[self.token_ids.take(candidates) == word_id]
        return positions

    def to_phrased_spans(self, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """Convert spans of unphrased positions to spans of positions in `tokens`."""
        return starts, ends

    def to_unphrased_positions(self, positions: Ints) -> Ints:
        """Convert positions in `tokens` to unphrased positions."""
        return positions

    def find_documents(self, positions: Any) -> Any:
        """Return the document index of each of `positions`, which is a scalar or an array."""
        return np.searchsorted(self.document_offsets, positions, "right") - 1

    def find_passages(self, positions: Any) -> Any:
        """Return the index in `passages` of each of `positions`, which is a scalar or an array."""
        return np.searchsorted(self.passage_offsets, positions, "right") - 1

    def find_store_rows(self, positions: Ints) -> Ints:
        """Return the store row of each of `positions`, which indexes the fields."""
        rows: Ints = self.store.find_rows(self.passages[self.find_passages(positions)])
        return rows

    def get_document_name(self, document: int) -> str:
        """Return the display name of the document at index `document`."""
        return self.documents.get_name(self.store.find_rows(self.passages[self.document_first_passages[document]]))

    def filter_passages(self, keep_mask: Mask) -> Corpus:
        """Return a corpus of the non-empty passages in `keep_mask`, which has shape (len(passages),)."""
        keep_mask = keep_mask & (np.diff(self.passage_offsets) > 0)
        document_indices = np.searchsorted(self.document_first_passages, np.flatnonzero(keep_mask), "right")
        mask_digest = CacheEntry({"keep_mask": keep_mask}).digest
        return replace(
            self,
            passages=self.passages[keep_mask],
            document_first_passages=find_run_starts(document_indices),
            digest=compute_digest(self.digest, mask_digest),
            fields_digest=compute_digest(self.fields_digest, mask_digest),
        )

    def _count_words(self) -> tuple[Vocabulary, Ints]:
        counts = Tokens(self.token_ids, self.document_offsets, len(self.lexicon.words)).count_words()
        order = argsort_by_frequency(counts)
        return self.lexicon.words.take_subset(order), counts[order]

    @cached_property
    def _lexicon_ids(self) -> Ints:
        """The lexicon id of each of `words`. The corpus must be unphrased."""
        return self.lexicon.words.find_rows(self.words).astype(np.int32)

    @cached_property
    def _vocabulary_arrays(self) -> Arrays:
        def build_entry() -> CacheEntry:
            words, counts = self._count_words()
            return CacheEntry({**words.arrays, "counts": counts})

        return self.cache.get_or_create("vocabulary", self.digest, self.label, build_entry).arrays

    @cached_property
    def _document_statistics(self) -> DocumentStatistics:
        def build_entry() -> CacheEntry:
            return CacheEntry(vars(compute_document_statistics(self.tokens)))

        return DocumentStatistics(**self.cache.get_or_create("spread", self.digest, self.label, build_entry).arrays)


def merge_corpus_vocabularies(corpora: Sequence[Corpus]) -> tuple[Vocabulary, list[Ints]]:
    """Return an alphabetical vocabulary with all the words of `corpora`, and the index in it of each corpus's `words`.

    It may hold other words too.
    """
    lexicon = corpora[0].lexicon
    if all(corpus.lexicon is lexicon and corpus.unphrased is corpus for corpus in corpora):
        return lexicon.words, list(parallel_map(lambda corpus: corpus._lexicon_ids, corpora))
    words, word_indices = merge_vocabularies(corpus.words.series for corpus in corpora)
    return Vocabulary.from_series(words), word_indices


CharacterSpan = tuple[int, int]
_CorpusPassage = tuple[Corpus, int]


def locate_tokens(requests: Sequence[tuple[Corpus, Ints]]) -> Iterator[tuple[str, list[CharacterSpan]]]:
    """Yield the source text around each row of token positions, and the character span of each token in it.

    A request is a corpus and an array of shape (row_count, token_count). Each row holds ascending unphrased positions
    within one document. All requests are tokenized together, since each tokenizer call has a fixed cost.
    """
    passages_by_request = [corpus.find_passages(positions) for corpus, positions in requests]
    texts, word_spans = _tokenize_passages(
        (corpus, passage)
        for (corpus, _), passages in zip(requests, passages_by_request, strict=True)
        for row_passages in passages.tolist()
        for passage in range(row_passages[0], row_passages[-1] + 1)
    )
    for (corpus, positions), passages in zip(requests, passages_by_request, strict=True):
        local_positions = positions - corpus.passage_offsets[passages]
        for row_passages, row_positions in zip(passages.tolist(), local_positions.tolist(), strict=True):
            first_passage = row_passages[0]
            row_texts = [texts[corpus, passage] for passage in range(first_passage, row_passages[-1] + 1)]
            text_offsets = list(itertools.accumulate(map(len, row_texts), initial=0))
            spans = []
            for passage, position in zip(row_passages, row_positions, strict=True):
                offset, (start, end) = text_offsets[passage - first_passage], word_spans[corpus, passage][position]
                spans.append((offset + start, offset + end))
            yield "".join(row_texts), spans


def _tokenize_passages(
    passages: Iterable[_CorpusPassage],
) -> tuple[dict[_CorpusPassage, str], dict[_CorpusPassage, list[CharacterSpan]]]:
    """Return the text of each of `passages`, and the character spans of its words."""
    texts: dict[_CorpusPassage, str] = {}
    keys_by_tokenizer: defaultdict[Tokenizer, list[_CorpusPassage]] = defaultdict(list)
    for corpus, passage in dict.fromkeys(passages):
        shard, index = corpus.store.locate_passage(corpus.passages[passage])
        texts[corpus, passage] = shard.get_passage_text(index)
        keys_by_tokenizer[shard.tokenizer].append((corpus, passage))
    word_spans: dict[_CorpusPassage, list[CharacterSpan]] = {}
    for tokenizer, keys in keys_by_tokenizer.items():
        word_spans.update(zip(keys, tokenizer.find_word_spans([texts[key] for key in keys]), strict=True))
    return texts, word_spans
