"""The inputs that the pipeline passes to a scorer, and the keys that identify them in the cache.

Expensive inputs are cached properties, so they are computed only for a scorer or a significance test that reads them.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lexshift.core.context import StudyContext
from lexshift.core.query_embeddings import add_query_vectors
from lexshift.core.ranking.across_overlaps import OverlapModel, get_overlap_model
from lexshift.core.ranking.neighbour_overlap import compute_overlaps
from lexshift.core.ranking.vocabulary import RankingVocabulary, SharedWords, TargetWords
from lexshift.core.sampling.design import SamplingDesign
from lexshift.data.base.arrays import Floats, Ints
from lexshift.data.base.memoization import cached_property
from lexshift.data.corpus.corpus import Corpus
from lexshift.data.corpus.query import Query
from lexshift.data.vectors.embeddings import Embeddings

if TYPE_CHECKING:
    from lexshift.core.ranking.across_contexts import ChangePointSearch
    from lexshift.core.ranking.context_scores import ContextScoreModel


@dataclass(frozen=True, eq=False)
class PairInputs:
    """The inputs of `Scorer.score_pair`. Every sequence has side a first and side b second."""

    context: StudyContext
    """The source of the settings, the cache and the progress callback."""
    embeddings: Sequence[Embeddings]
    """For a context-based scorer that is given `corpora`, they may hold words and counts but no vectors."""
    corpora: Sequence[Corpus]
    """Empty if either side is a vector file, or if the two sides' letter case had to be harmonized."""
    vocabulary: RankingVocabulary
    targets: TargetWords
    """The words to score. `embeddings[side].get_unit_vectors(targets.rows[side])` returns their vectors."""

    @cached_property
    def overlaps(self) -> Ints:
        """The number of nearest neighbours that each target shares between the sides, shape (target_count,)."""
        return self._compute_overlaps(self.targets)

    @property
    def ranked_overlaps(self) -> Ints:
        """The overlaps of all the words in `vocabulary.ranked`."""
        return self._compute_overlaps(self.vocabulary.ranked) if self.targets.is_listed else self.overlaps

    @cached_property
    def context_score_model(self) -> "ContextScoreModel":
        """The model of context distances for `targets.plain_words`. It requires `corpora`."""
        return create_context_score_model(self.context, self.vocabulary, self.targets.plain_words)

    def _compute_overlaps(self, words: SharedWords) -> Ints:
        context = self.context
        return compute_overlaps(
            self.embeddings, self.vocabulary, words, context.cache, context.settings.device, context.progress
        )


@dataclass(frozen=True, eq=False)
class RerankInputs:
    """The inputs of `Scorer.rerank`: the ranking by the base method, highest score first."""

    context: StudyContext
    words: list[str]
    scores: Floats
    rank_all_words: Callable[[], tuple[list[str], Floats]]
    """Returns the base method's words and scores without the restriction of `--words`."""


@dataclass(frozen=True, eq=False)
class AcrossInputs:
    """The inputs of `Scorer.score_across`."""

    context: StudyContext
    labels: list[str]
    is_ordered: bool
    """Whether the spaces are periods in chronological order, and not groups."""
    embeddings: Sequence[Embeddings]
    """One for each label; those of a corpus that is too small have no words. Empty for a context-based scorer."""

    @cached_property
    def queries(self) -> dict[str, Query]:
        """The entries of `--words` by name. If there are none, the scorer selects the words."""
        catalog = self.context.catalog
        labels = catalog.labels if self.embeddings else self.labels
        return catalog.parse_queries(catalog.read_target_words() or (), labels)

    @cached_property
    def query_embeddings(self) -> Sequence[Embeddings]:
        """`embeddings` with a row for each query that is not a single word."""
        return add_query_vectors(self.context, self.embeddings, self.queries.values())

    @property
    def overlap_model(self) -> OverlapModel:
        """The model of neighbour overlaps between each two of `embeddings`."""
        return get_overlap_model(self.context, self.embeddings)

    @cached_property
    def change_point_search(self) -> "ChangePointSearch":
        """The search over the occurrences of the frequent words and of `queries`. It requires text."""
        from lexshift.core.ranking.across_contexts import ChangePointSearch  # loads scipy

        settings = self.context.settings
        encoder = self.context.models.get_occurrence_encoder(self.labels)
        stop_words = self.context.catalog.stop_words if settings.is_filtered else None
        word_ids = encoder.combined_corpus.get_frequent_rows(2 * settings.ranking_min_count, stop_words)
        occurrences = [encoder.combined_corpus.find_occurrences(query) for query in self.queries.values()]
        runs_test = settings.control is not False
        return ChangePointSearch(encoder, settings.ranking_min_count, self.is_ordered, runs_test, word_ids, occurrences)

    @property
    def search_words(self) -> list[str]:
        """The words that a context-based scorer scores: `queries`, or else the words of `change_point_search`."""
        search = self.change_point_search
        return list(self.queries) or search.encoder.combined_corpus.vocabulary.take(search.word_ids)


def create_context_score_model(
    context: StudyContext, vocabulary: RankingVocabulary, target_words: list[str]
) -> "ContextScoreModel":
    """Return the model of the pair's context distances, for `target_words`."""
    from lexshift.core.ranking.context_scores import ContextScoreModel  # loads scipy

    projectors = context.models.get_context_projectors(context.catalog.pair)
    return ContextScoreModel(
        projectors, context.models.get_projected_corpus, vocabulary.ranked.words, target_words, context.cache
    )


def get_text_key(context: StudyContext, design: SamplingDesign) -> Hashable:
    """Return the part of a cache key that identifies the corpora of `design`, their units and their SVD basis."""
    corpus_digests = tuple(corpus.digest for corpus in design.corpora)
    return design.digest, corpus_digests, context.models.get_basis_key(design.corpora)
