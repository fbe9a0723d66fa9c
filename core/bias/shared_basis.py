"""`Embeddings` of chosen words of a corpus in the basis that all the study's text shares. No model is trained."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from lexshift.core.bias.plurals import WordForms
from lexshift.core.bias.word_matching import MISSING_ROW, find_corpus_rows
from lexshift.core.context import StudyContext
from lexshift.core.embeddings.training import get_vocabulary_size
from lexshift.core.periods import get_ordered_labels
from lexshift.core.stats.bootstrap import BOOTSTRAP_SAMPLE_COUNT, draw_cluster_repeats
from lexshift.data.base.arrays import Floats, Ints, compute_row_norms
from lexshift.data.base.cache_entry import CacheEntry
from lexshift.data.base.memoization import cached_property
from lexshift.data.base.progress import Progress, scale_progress
from lexshift.data.corpus.corpus import Corpus
from lexshift.data.corpus.query import Query
from lexshift.data.vectors.embeddings import Embeddings

if TYPE_CHECKING:
    from lexshift.core.bias.context_embedding import ContextEmbedder, ContextSample


@dataclass(frozen=True, eq=False)
class SharedBasisCorpus:
    """The corpus of a study that is named `label`. A row is an index into `corpus.words`."""

    context: StudyContext
    label: str

    @cached_property
    def corpus(self) -> Corpus:
        """The text."""
        return self.context.catalog.get_corpus(self.label)

    @cached_property
    def corpus_index(self) -> int:
        """The index of `corpus` in the embedder's combined corpus."""
        return self._text_labels.index(self.label)

    @cached_property
    def embedder(self) -> "ContextEmbedder":
        """The embedder that all the study's corpora share. Its basis is that of a ranking across them."""
        from lexshift.core.bias.context_embedding import ContextEmbedder  # loads scipy

        models, corpora = self.context.models, list(map(self.context.catalog.get_corpus, self._text_labels))
        combined_corpus, basis = models.get_combined_corpus(corpora), models.get_basis(corpora)
        return self.context.get_or_create(
            ("context embedder", combined_corpus.digest, basis.digest),
            lambda: ContextEmbedder.from_basis(combined_corpus, basis),
        )

    def find_words(self, words: Iterable[str], forms: WordForms, queries: Sequence[Query]) -> Embeddings:
        """Return the vocabulary of `embed_words`, with vectors of no dimensions. It needs no basis."""
        counts = {
            word: int(self.corpus.counts[rows].sum()) for word, rows in self._find_form_rows(words, forms).items()
        }
        counts |= {query.name: count for query, count in self._count_queries(queries).items()}
        vectors, norms = np.zeros((len(counts), 0), np.float32), np.ones(len(counts), np.float32)
        return Embeddings(self.label, list(counts), vectors, norms, np.array(list(counts.values()), np.int64), {})

    def embed_words(self, words: Iterable[str], forms: WordForms, queries: Sequence[Query]) -> Embeddings:
        """Return the embeddings of those of `words` and `queries` that are frequent enough."""
        rows_by_word = self._find_form_rows(words, forms)
        rows = _list_distinct_rows(rows_by_word)
        vectors = self.embedder.get_vectors(self.corpus_index, self._to_combined_rows(rows).tolist(), self._progress)
        return self._build_embeddings(rows_by_word, rows, vectors, self._embed_queries(queries))

    def embed_vocabulary(self, forms: WordForms, queries: Sequence[Query]) -> Embeddings:
        """Return what `embed_words` gives for every word of the corpus. The vectors are cached on disk."""
        corpus, word_count = self.corpus, get_vocabulary_size(self.corpus, self.context.settings)
        rows_by_word = {word: [row] for row, word in enumerate(corpus.words[:word_count])}
        rows_by_word |= self._find_form_rows(forms, forms)
        rows = _list_distinct_rows(rows_by_word)

        def create_entry() -> CacheEntry:
            combined_rows = self._to_combined_rows(rows)
            return CacheEntry(
                {"vectors": self.embedder.compute_vectors(self.corpus_index, combined_rows, self._progress)}
            )

        key = self.embedder.basis_digest, corpus.digest, word_count, rows[word_count:].tolist()
        vectors = self.context.cache.get_or_create("contextsums", key, corpus.label, create_entry).arrays["vectors"]
        return self._build_embeddings(rows_by_word, rows, vectors, self._embed_queries(queries))

    def resample_words(self, words: Iterable[str], forms: WordForms, queries: Sequence[Query]) -> list[Embeddings]:
        """Return `embed_words` in each of `BOOTSTRAP_SAMPLE_COUNT` cluster bootstrap samples. The basis is fixed."""
        from lexshift.core.bias.context_embedding import ContextSample  # loads scipy

        rows_by_word, query_counts = self._find_form_rows(words, forms), self._count_queries(queries)
        rows = _list_distinct_rows(rows_by_word)
        samples = list(self.embedder.sample_words(self.corpus_index, self._to_combined_rows(rows), self._progress))
        samples += [self._sample_query(query, len(rows) + index) for index, query in enumerate(query_counts)]
        sample = ContextSample.concatenate(samples)
        units = self.context.models.get_units(self.label)
        unit_indices = units.document_units[
            np.searchsorted(units.tokens.document_offsets, sample.positions, "right") - 1
        ]
        resamples = []
        for sample_index in range(BOOTSTRAP_SAMPLE_COUNT):
            self.context.progress(f"Resampling {self.label}", sample_index / BOOTSTRAP_SAMPLE_COUNT)
            repeats = draw_cluster_repeats(units.stratum_indices, self.context.settings.seed, sample_index)
            weighted_sample = replace(sample, weights=sample.weights * repeats[unit_indices])
            vectors = self._embed_sample(weighted_sample, len(rows) + len(query_counts))
            query_vectors = {
                query.name: (vector, count)
                for (query, count), vector in zip(query_counts.items(), vectors[len(rows) :], strict=True)
            }
            resamples.append(self._build_embeddings(rows_by_word, rows, vectors, query_vectors))
        return resamples

    @cached_property
    def _text_labels(self) -> list[str]:
        return list(filter(self.context.catalog.is_text, get_ordered_labels(self.context)[0]))

    @property
    def _progress(self) -> Progress:
        corpus_count, index = len(self.embedder.combined_corpus.corpora), self.corpus_index
        return scale_progress(
            self.context.progress, "Reading contexts", index / corpus_count, (index + 1) / corpus_count
        )

    def _find_form_rows(self, words: Iterable[str], forms: WordForms) -> dict[str, list[int]]:
        """Return the rows of the forms of each word that is frequent enough, by its spelling in the result."""
        corpus, settings = self.corpus, self.context.settings
        word_count, rows_by_word = get_vocabulary_size(corpus, settings), {}
        forms_by_word = {word: forms.get(word, [word]) for word in words}
        all_forms = [form for word_forms in forms_by_word.values() for form in word_forms]
        row_by_form = dict(zip(all_forms, find_corpus_rows(corpus, all_forms).tolist(), strict=True))
        for word, word_forms in forms_by_word.items():
            rows = [row_by_form[form] for form in word_forms if row_by_form[form] != MISSING_ROW]
            if word in forms:
                if corpus.counts[rows].sum() >= settings.training_min_count:
                    rows_by_word[word] = rows
            elif rows and rows[0] < word_count:
                rows_by_word.setdefault(corpus.words[rows[0]], rows)
        return rows_by_word

    def _to_combined_rows(self, rows: Ints) -> Ints:
        return self.embedder.combined_corpus.get_word_rows(self.corpus_index)[rows]

    def _count_queries(self, queries: Sequence[Query]) -> dict[Query, int]:
        """Return the frequency of each of `queries` that is frequent enough."""
        counts = {query: len(query.find_occurrences(self.corpus)) for query in queries}
        return {query: count for query, count in counts.items() if count >= self.context.settings.training_min_count}

    def _sample_query(self, query: Query, word_index: int) -> "ContextSample":
        occurrences = query.find_occurrences(self.corpus)
        starts, ends = self.corpus.to_phrased_spans(occurrences.starts, occurrences.ends)
        return self.embedder.sample_spans(self.corpus_index, starts, ends, word_index)

    def _embed_sample(self, sample: "ContextSample", word_count: int) -> Floats:
        return self.embedder.center_sums(self.corpus_index, self.embedder.sum_contexts(sample, word_count))

    def _embed_queries(self, queries: Sequence[Query]) -> dict[str, tuple[Floats, int]]:
        return {
            query.name: (self._embed_sample(self._sample_query(query, 0), 1)[0], count)
            for query, count in self._count_queries(queries).items()
        }

    def _build_embeddings(
        self,
        rows_by_word: Mapping[str, list[int]],
        rows: Ints,
        row_vectors: Floats,
        query_vectors: Mapping[str, tuple[Floats, int]],
    ) -> Embeddings:
        """Sum the `row_vectors` of each word's forms, and append the queries. A zero vector is omitted."""
        words = [*rows_by_word, *query_vectors]
        vectors, counts = np.zeros((len(words), self.embedder.dimensions), np.float32), np.zeros(len(words), np.int64)
        form_rows = np.array([row for word_rows in rows_by_word.values() for row in word_rows], np.int64)
        word_indices = np.repeat(np.arange(len(rows_by_word)), list(map(len, rows_by_word.values())))
        np.add.at(vectors, word_indices, row_vectors[np.searchsorted(rows, form_rows)])
        np.add.at(counts, word_indices, self.corpus.counts[form_rows])
        for index, (vector, count) in enumerate(query_vectors.values(), len(rows_by_word)):
            vectors[index], counts[index] = vector, count
        norms = compute_row_norms(vectors)
        indices = np.flatnonzero(norms > 0)
        words = [words[index] for index in indices.tolist()]
        return Embeddings(self.label, words, vectors[indices], norms[indices], counts[indices], {})


def _list_distinct_rows(rows_by_word: Mapping[str, list[int]]) -> Ints:
    return np.unique(np.array([row for rows in rows_by_word.values() for row in rows], np.int64))
