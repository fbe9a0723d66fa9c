"""The models that are derived from a study's inputs. Each is computed on first use, and its key is built here."""

import unicodedata
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from lexshift.core.embeddings.background import BackgroundPolicy
from lexshift.core.embeddings.combined_corpus import CombinedCorpus, CombinedUnits
from lexshift.core.embeddings.context_projection import ContextProjector, ProjectedCorpus
from lexshift.core.embeddings.svd_basis import BASIS_DIMENSIONS, SvdBasis
from lexshift.core.embeddings.training import (
    InsufficientTextError,
    get_training_cache_key,
    get_vocabulary_size,
    require_vocabulary_size,
    train_embeddings,
)
from lexshift.core.embeddings.window_index import WindowIndex
from lexshift.core.input_catalog import InputCatalog
from lexshift.core.results.notice import Notice, describe_gaps
from lexshift.core.sampling.design import SamplingDesign
from lexshift.core.sampling.units import SamplingUnits, draw_bootstrap_sample
from lexshift.core.stats.bootstrap import BOOTSTRAP_SAMPLE_COUNT
from lexshift.data.base.errors import UsageError
from lexshift.data.base.normalization import normalize_case
from lexshift.data.base.progress import scale_progress
from lexshift.data.corpus.corpus import Corpus
from lexshift.data.corpus.shared_duplicates import remove_shared_duplicates
from lexshift.data.settings import Stage
from lexshift.data.vectors.embeddings import Embeddings

if TYPE_CHECKING:
    from lexshift.core.embeddings.occurrence_vectors import OccurrenceEncoder

SPELLING_SAMPLE_SIZE = 5000
MIN_SPELLING_PROPORTION = 0.02


class SpellingConvention(NamedTuple):
    """How a vocabulary departs from lower case in Unicode NFC."""

    is_cased: bool
    has_decomposed_accents: bool


@dataclass(frozen=True)
class ModelStore:
    """Sampling designs, combined corpora, SVD bases and embeddings, memoized in the memo of `catalog`."""

    catalog: InputCatalog

    @property
    def pair_design(self) -> SamplingDesign:
        """The sampling design of the compared pair, which must be text."""
        return self.get_design(self.catalog.pair)

    def get_design(self, labels: Sequence[str]) -> SamplingDesign:
        """Return the sampling design for a comparison of the corpora named `labels`."""
        settings, corpora = self.catalog.settings, list(map(self.catalog.get_corpus, labels))
        key = "design", _get_corpora_key(corpora), settings.get_cache_key(Stage.DESIGN)
        return self._get_or_create(key, lambda: SamplingDesign.from_corpora(corpora, settings, self.catalog.cache))

    def get_units(self, label: str) -> SamplingUnits:
        """Return the sampling units of one corpus. Every corpus uses the unit that suits the compared pair."""
        corpus, pair = self.catalog.get_corpus(label), self.catalog.pair
        design = self.get_design(pair if all(map(self.catalog.is_text, pair)) else [label])
        key = "units", corpus.digest, corpus.fields_digest, design.digest
        return self._get_or_create(key, lambda: design.build_units([corpus], [corpus.tokens])[0])

    def get_combined_corpus(self, corpora: Sequence[Corpus]) -> CombinedCorpus:
        """Return `corpora` concatenated under one vocabulary."""
        return self._get_or_create(
            ("combined corpus", _get_corpora_key(corpora)),
            lambda: CombinedCorpus.from_corpora(corpora, self.catalog.cache, self.catalog.progress),
        )

    def get_combined_sample(self, labels: Sequence[str]) -> tuple[CombinedCorpus, CombinedUnits]:
        """Return the compared text of `labels`, which `--within` subsamples, and its sampling units."""
        design = self.get_design(labels)
        combined_corpus = self.get_combined_corpus(design.corpora)
        return combined_corpus, self._get_or_create(
            ("combined units", combined_corpus.digest, design.digest),
            lambda: CombinedUnits.from_design(combined_corpus, design, self.catalog.cache),
        )

    @property
    def background_policy(self) -> BackgroundPolicy:
        """The policy that decides which corpora use an SVD basis fitted on other data."""
        key = "background policy", self.catalog.inputs_key, self.catalog.settings.background
        return self._get_or_create(key, self._create_background_policy)

    def uses_background_basis(self, corpus: Corpus) -> bool:
        """Return whether the embeddings of `corpus` are projected onto a basis that other data helped to fit."""
        return (
            self.catalog.settings.model_spec.supports_background_basis
            and self.background_policy.get_background_digest([corpus]) is not None
        )

    def get_basis_corpora(self, corpora: Sequence[Corpus]) -> list[Corpus]:
        """Return the study's text on which the basis of `corpora` is fitted. It has one copy of each duplicate."""
        if self.background_policy.get_background_digest(corpora) is not None:
            corpora = self.catalog.corpora
        return self._get_or_create(
            ("basis corpora", _get_corpora_key(corpora)), lambda: remove_shared_duplicates(corpora)
        )

    def get_basis_key(self, corpora: Sequence[Corpus]) -> Hashable:
        """Return the part of a cache key that identifies the basis of `corpora`, without loading it."""
        text_digest = CombinedCorpus.compute_cache_key(self.get_basis_corpora(corpora))
        return text_digest, self.background_policy.get_background_digest(corpora)

    def get_basis(self, corpora: Sequence[Corpus], dimensions: int = BASIS_DIMENSIONS) -> SvdBasis:
        """Return the SVD basis shared by `corpora`: fitted on them, unless the background policy supplies one."""
        policy = self.background_policy
        background_digest = policy.get_background_digest(corpora)
        combined_corpus = self.get_combined_corpus(self.get_basis_corpora(corpora))
        if (background := policy.background) is None:
            return self._get_fitted_basis(combined_corpus, dimensions)

        def create_basis() -> SvdBasis:
            background_model = (
                background
                if isinstance(background, Embeddings)
                else self._get_fitted_basis(self.get_combined_corpus(background), dimensions)
            )
            study_basis = self._get_fitted_basis(combined_corpus, dimensions)
            return SvdBasis.from_background(
                study_basis, background_model, dimensions, self.catalog.cache, self.catalog.progress
            )

        return self._get_or_create(
            ("background basis", background_digest, combined_corpus.digest, dimensions), create_basis
        )

    def get_occurrence_encoder(self, labels: Sequence[str]) -> "OccurrenceEncoder":
        """Return the encoder that gives a context vector for each occurrence in the corpora named `labels`."""
        from lexshift.core.embeddings.occurrence_vectors import OccurrenceEncoder  # loads scipy

        combined_corpus, units = self.get_combined_sample(labels)
        basis = self.get_basis(combined_corpus.corpora)
        design, window_index = self.get_design(labels), self._get_window_index(combined_corpus, units, basis)
        return self._get_or_create(
            ("occurrence encoder", combined_corpus, units.digest, design.digest, basis.digest, window_index),
            lambda: OccurrenceEncoder.from_combined_corpus(
                combined_corpus, units, basis, design.get_document_strata(), window_index, self.catalog.cache
            ),
        )

    def get_context_projectors(self, labels: Sequence[str]) -> list[ContextProjector]:
        """Return a projector onto the shared basis for the compared text of each of `labels`."""
        settings = self.catalog.settings
        combined_corpus, units = self.get_combined_sample(labels)
        basis = self.get_basis(combined_corpus.corpora)
        stop_words, window_index = self._unscored_stop_words, self._get_window_index(combined_corpus, units, basis)
        word_counts = tuple(get_vocabulary_size(corpus, settings) for corpus in combined_corpus.corpora)
        combined_count = self._count_frequent_words(combined_corpus)
        vocabulary_key = word_counts, combined_count, stop_words
        return self._get_or_create(
            ("context projectors", combined_corpus, units.digest, basis.digest, vocabulary_key),
            lambda: [
                ContextProjector(combined_corpus, index, units, basis, count, combined_count, stop_words, window_index)
                for index, count in enumerate(word_counts)
            ],
        )

    def get_projected_corpus(self, projector: ContextProjector) -> ProjectedCorpus:
        """Return the vectors that `projector` computes."""
        label, index, count = projector.corpus.label, projector.corpus_index, len(projector.combined_corpus.corpora)
        progress = scale_progress(self.catalog.progress, "Comparing contexts", index / count, (index + 1) / count)

        def load() -> ProjectedCorpus:
            entry = self.catalog.cache.get_or_create(
                "projection", projector.cache_key, label, partial(projector.create_entry, progress)
            )
            return ProjectedCorpus.from_entry(label, entry)

        return self._get_or_create(("projected corpus", projector), load)

    def get_projected_embeddings(self, labels: Sequence[str]) -> list[Embeddings]:
        """Return the embeddings of `labels` in their shared basis. Gaps are as in `get_all_embeddings`."""

        def get_embeddings(label: str) -> Embeddings:
            require_vocabulary_size(self.get_design(labels).corpora[labels.index(label)], self.catalog.settings)
            return self.get_projected_corpus(self.get_context_projectors(labels)[labels.index(label)]).embeddings

        return _collect_embeddings(get_embeddings, labels)

    def get_embeddings(self, label: str) -> Embeddings:
        """Return the embeddings of `label`: trained if it is text, else loaded from its file."""
        if self.catalog.is_text(label):
            return self.get_trained_embeddings(self.catalog.get_corpus(label))
        return self.catalog.load_vectors(label)

    def get_all_embeddings(self, labels: Sequence[str]) -> list[Embeddings]:
        """Return the embeddings of each label. A corpus with too little text gets empty ones, unless all do."""
        return _collect_embeddings(self.get_embeddings, labels)

    def get_nonempty_embeddings(self) -> tuple[list[Embeddings], list[str]]:
        """Return the embeddings of every input that has any, and a notice that names the other inputs."""
        all_embeddings = self.get_all_embeddings(self.catalog.labels)
        return list(filter(len, all_embeddings)), [*describe_empty_embeddings(all_embeddings)]

    def get_training_key(self, corpus: Corpus) -> Hashable:
        """Return the cache key of the embeddings that are trained on `corpus`."""
        background_key = self.uses_background_basis(corpus) and self.get_basis_key([corpus])
        return corpus.digest, get_training_cache_key(self.catalog.settings), background_key

    def get_trained_embeddings(self, corpus: Corpus) -> Embeddings:
        """Return the embeddings that `--model` trains on `corpus`."""

        def train() -> Embeddings:
            basis = self._get_training_basis(corpus)
            return train_embeddings(corpus, self.catalog.settings, basis, self.catalog.progress)

        return self._get_cached_embeddings("trained", corpus.label, self.get_training_key(corpus), train)

    def get_bootstrap_embeddings(self, label: str) -> list[Embeddings]:
        """Return `BOOTSTRAP_SAMPLE_COUNT` embeddings, each trained on a cluster bootstrap sample of the corpus."""
        settings, corpus, units = self.catalog.settings, self.catalog.get_corpus(label), self.get_units(label)
        key = self.get_training_key(corpus), units.digest, settings.get_cache_key(Stage.RESAMPLING)

        def train_on_sample(index: int) -> Embeddings:
            start, end = index / BOOTSTRAP_SAMPLE_COUNT, (index + 1) / BOOTSTRAP_SAMPLE_COUNT
            progress = scale_progress(self.catalog.progress, f"Resampling {label}", start, end)
            basis = self._get_training_basis(corpus)
            sample = draw_bootstrap_sample(units, settings.seed, index)
            return train_embeddings(corpus, settings, basis, progress, sample)

        return [
            self._get_cached_embeddings("resample", label, (key, index), partial(train_on_sample, index))
            for index in range(BOOTSTRAP_SAMPLE_COUNT)
        ]

    def get_spelling(self, embeddings: Embeddings) -> SpellingConvention:
        """Return the spelling convention of the vocabulary of `embeddings`."""
        return self._get_or_create(("spelling", embeddings.digest), partial(_detect_spelling, embeddings))

    def harmonize_spelling(self, all_embeddings: Sequence[Embeddings]) -> list[Embeddings]:
        """Return `all_embeddings`, normalized to lower case and NFC if their spelling conventions differ."""
        conventions = {embeddings: self.get_spelling(embeddings) for embeddings in all_embeddings if len(embeddings)}
        if len(set(conventions.values())) < 2:
            return list(all_embeddings)
        return [
            self._get_cached_embeddings("folded", embeddings.label, embeddings.digest, embeddings.merge_case_variants)
            if any(conventions.get(embeddings, ()))
            else embeddings
            for embeddings in all_embeddings
        ]

    def iterate_embeddings(self, all_embeddings: Sequence[Embeddings]) -> Iterator[Embeddings]:
        """Yield each item and report progress. With more than two, only one stays resident in memory."""
        for index, embeddings in enumerate(all_embeddings):
            self.catalog.progress("Reading the vocabularies", index / len(all_embeddings))
            yield embeddings
            if len(all_embeddings) > 2:
                embeddings.release_pages()

    @property
    def _unscored_stop_words(self) -> frozenset[str]:
        """The words whose occurrences may be subsampled in a projection."""
        if not self.catalog.settings.is_filtered:
            return frozenset()
        return self.catalog.stop_words.difference(map(normalize_case, self.catalog.read_target_words() or ()))

    def _count_frequent_words(self, combined_corpus: CombinedCorpus) -> int:
        return int((combined_corpus.counts >= self.catalog.settings.training_min_count).sum())

    def _get_window_index(
        self, combined_corpus: CombinedCorpus, units: CombinedUnits, basis: SvdBasis
    ) -> WindowIndex | None:
        word_count, stop_words = self._count_frequent_words(combined_corpus), self._unscored_stop_words
        return self._get_or_create(
            ("window index", combined_corpus, units.digest, basis.digest, word_count, stop_words),
            lambda: WindowIndex.from_combined_corpus(
                combined_corpus, units, basis, word_count, stop_words, self.catalog.cache
            ),
        )

    def _create_background_policy(self) -> BackgroundPolicy:
        settings, study_corpora = self.catalog.settings, self.catalog.corpora
        if (background := self.catalog.background) is None:
            return BackgroundPolicy(study_corpora, None, allow_study_basis=settings.background is None)
        if background.corpora:
            background = replace(background, settings=replace(background.settings, lemmas=settings.lemmas))
            return BackgroundPolicy(study_corpora, background.corpora, allow_study_basis=True)
        if len(labels := background.labels) > 1:
            raise UsageError(f"--background {background.paths[0]} holds {len(labels)} sets of vectors. Name one.")
        return BackgroundPolicy(study_corpora, background.load_vectors(labels[0]), allow_study_basis=True)

    def _get_fitted_basis(self, combined_corpus: CombinedCorpus, dimensions: int) -> SvdBasis:
        cache, progress = self.catalog.cache, self.catalog.progress
        return self._get_or_create(
            ("basis", combined_corpus.digest, dimensions),
            lambda: SvdBasis.from_combined_corpus(combined_corpus, dimensions, cache, progress),
        )

    def _get_training_basis(self, corpus: Corpus) -> SvdBasis | None:
        if not self.uses_background_basis(corpus):
            return None
        return self.get_basis([corpus], self.catalog.settings.dimensions)

    def _get_cached_embeddings(
        self, kind: str, label: str, key: Hashable, create: Callable[[], Embeddings]
    ) -> Embeddings:
        """Look up embeddings in memory, then in the disk cache, before calling `create`."""

        def load() -> Embeddings:
            entry = self.catalog.cache.get_or_create(kind, key, label, lambda: create().to_entry())
            return Embeddings.from_entry(label, entry)

        return self._get_or_create((kind, label, key), load)

    def _get_or_create[Value](self, key: Hashable, create: Callable[[], Value]) -> Value:
        return self.catalog.memo.get_or_create(key, create, self.catalog.progress)


def describe_empty_embeddings(all_embeddings: Sequence[Embeddings]) -> list[Notice]:
    """Return a notice that names the embeddings with no words, or an empty list."""
    return describe_gaps([embeddings.label for embeddings in all_embeddings if not len(embeddings)])


def _collect_embeddings(get_embeddings: Callable[[str], Embeddings], labels: Sequence[str]) -> list[Embeddings]:
    all_embeddings, errors = [], []
    for label in labels:
        try:
            all_embeddings.append(get_embeddings(label))
        except InsufficientTextError as error:
            all_embeddings.append(Embeddings.create_empty(label))
            errors.append(error)
    if errors and len(errors) == len(labels):
        raise errors[0]
    return all_embeddings


def _get_corpora_key(corpora: Sequence[Corpus]) -> Hashable:
    return tuple((corpus.label, corpus.digest, corpus.fields_digest) for corpus in corpora)


def _detect_spelling(embeddings: Embeddings) -> SpellingConvention:
    sample = embeddings.words[:: max(1, len(embeddings) // SPELLING_SAMPLE_SIZE)]
    min_count = MIN_SPELLING_PROPORTION * len(sample)
    # All-uppercase words are often placeholders such as UNK, so they indicate case only when they are the majority.
    capitalized_count = sum(word[:1].isupper() and not word.isupper() for word in sample)
    return SpellingConvention(
        is_cased=capitalized_count > min_count or sum(map(str.isupper, sample)) > len(sample) / 2,
        has_decomposed_accents=sum(not unicodedata.is_normalized("NFC", word) for word in sample) > min_count,
    )
