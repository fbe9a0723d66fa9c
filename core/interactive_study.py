"""The members that the app and the commands need besides the public API of `Study`."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Self

from lexshift.core.bias.set_selection import select_default_word_set
from lexshift.core.bias.word_map_selection import select_map_word_set
from lexshift.core.concordance.lines import ConcordanceLine, PagedDocument, build_concordance_lines
from lexshift.core.concordance.quotations import build_quotation
from lexshift.core.concordance.results import Concordance, ConcordanceOptions
from lexshift.core.concordance.search import build_concordance
from lexshift.core.neighbours.change_point import (
    add_neighbour_columns,
    attach_neighbour_loader,
    select_representative_spaces,
)
from lexshift.core.neighbours.counterparts import add_counterparts
from lexshift.core.periods import find_label_indices, format_period_span, get_corpus_noun, get_ordered_labels
from lexshift.core.ranking.exclusive_words import ExclusiveWords
from lexshift.core.ranking.pipeline import rank_pair_before_test, rank_words
from lexshift.core.ranking.proposals.selection import has_split, propose_comparisons
from lexshift.core.ranking.results import AcrossRanking, ChangePoint, PairRanking
from lexshift.core.ranking.scorers.registry import is_across_default, select_next_method
from lexshift.core.results.nouns import CorpusNoun
from lexshift.core.results.proposal import Proposal
from lexshift.core.results.table import Table
from lexshift.core.settings import Settings
from lexshift.core.stats.basic import SIGNIFICANCE_LEVEL
from lexshift.core.study import SENSE_QUERY_PATTERN, Study
from lexshift.core.study_files import StudyFiles
from lexshift.core.summary.description import (
    build_comparison_info,
    get_dropped_input_warnings,
    get_resolved_settings,
    get_small_corpus_warnings,
)
from lexshift.core.summary.field_statistics import FieldStatistics, compute_field_statistics
from lexshift.core.summary.input_summary import ComparisonInfo
from lexshift.core.timeline.analysis import compute_timeline
from lexshift.core.timeline.results import Timeline
from lexshift.core.word_lookup import complete_prefix
from lexshift.data.base.cache import Cache
from lexshift.data.base.cache_entry import CacheEntry
from lexshift.data.base.errors import InputError
from lexshift.data.base.files import get_absolute_path
from lexshift.data.base.memoization import MemoCache
from lexshift.data.base.normalization import normalize_name
from lexshift.data.fields.filters import Condition
from lexshift.data.language.references import read_gold_scores
from lexshift.data.loading.text_groups import group_text_sources
from lexshift.data.sources.arguments import DEMO, is_builtin_source, make_source_absolute, split_label
from lexshift.data.user.recent import RecentStudy
from lexshift.data.user.stored_lines import Quotation
from lexshift.data.user.word_sets import WordSet
from lexshift.data.vectors.embeddings import Embeddings

REVIEWED_CACHE_KIND = "reviewed"


class InteractiveStudy(Study):
    """The `Study` that `tui` constructs. The members that it adds are not a stable interface."""

    DEMO_SOURCE = DEMO
    SIGNIFICANCE_LEVEL = SIGNIFICANCE_LEVEL

    @staticmethod
    def read_gold_scores(path: str) -> dict[str, float]:
        """Return the graded human judgements of change in the table at `path`, by word."""
        return read_gold_scores(path)

    @staticmethod
    def check_vector_suffix(path: Path) -> None:
        """Raise `InputError` unless `save` can write a file with the suffix of `path`."""
        from lexshift.data.vectors.writing import check_vector_suffix  # loads polars

        check_vector_suffix(path)

    @staticmethod
    def get_source_path(source: str) -> str:
        """Return the path in `[LABEL=]PATH`."""
        return split_label(source)[1]

    @staticmethod
    def has_sense_number(query_text: str) -> bool:
        """Return whether `query_text` has the form of a sense query, such as `energy#2`."""
        return bool(SENSE_QUERY_PATTERN.fullmatch(query_text))

    @classmethod
    def check_source_exists(cls, source: str) -> None:
        """Raise `InputError` unless `source` is a built-in name, a path inside an archive, or an existing path."""
        path = cls.get_source_path(source)
        if not (is_builtin_source(path) or ".zip" in path or os.path.exists(os.path.expanduser(path))):
            raise InputError(f"{path}: no such file or directory. Check the path.")

    @property
    def files(self) -> StudyFiles:
        """The notes, the study file and the overwrite checks."""
        return self._files

    @property
    def source_paths(self) -> list[str]:
        """The sources that were given as `[LABEL=]PATH`."""
        return self._context.catalog.paths

    @property
    def cache_warning(self) -> str:
        """The reason why the disk cache is unusable, or an empty string."""
        return self._context.cache.warning

    @property
    def has_loaded_sources(self) -> bool:
        """Whether `labels` is available without reading a source."""
        return self._context.catalog.is_loaded

    @property
    def prefers_across_ranking(self) -> bool:
        """Whether the default ranking compares all corpora rather than the pair."""
        return is_across_default(self.settings, len(self.labels))

    @property
    def period_span(self) -> str | None:
        """The range of time that `periods` covers, or None if the corpora are not periods."""
        return format_period_span(periods) if (periods := self.periods) else None

    def reload(self) -> Self:
        """Return a copy with an empty in-memory cache, so that edited files are read again."""
        return self._with_context(memo=MemoCache(), cache=Cache())

    def to_recent_study(self, view_state: dict[str, str]) -> RecentStudy:
        """Return a record that reopens this study at `view_state` from any working directory."""
        if study_file := self._files.study_file:
            return RecentStudy([os.path.abspath(study_file.path)], {}, view_state)
        settings = self.settings.map_paths(get_absolute_path).get_non_default_values()
        return RecentStudy(list(map(make_source_absolute, self.source_paths)), settings, view_state)

    def has_unreviewed_sources(self) -> bool:
        """Return whether the app has not yet shown the input summary of some source. The disk cache records that."""
        return not all(self._context.cache.get(REVIEWED_CACHE_KIND, path) for path in self._get_reviewable_paths())

    def mark_sources_reviewed(self) -> None:
        """Record that the app has shown the input summary of every source."""
        for path in self._get_reviewable_paths():
            self._context.cache.put(REVIEWED_CACHE_KIND, path, path, CacheEntry({}))

    def check_design(self) -> None:
        """Raise `InputError` if `unit` or `within` does not fit the pair."""
        _ = self._context.models.pair_design

    def check_when(self, when: str) -> None:
        """Raise `UsageError` unless `when` selects some of the corpora."""
        find_label_indices(when, self.periods or self.labels)

    def get_resolved_settings(self) -> dict[str, str]:
        """Return the value that each automatic setting resolved to, by name."""
        return get_resolved_settings(self._context)

    def build_comparison_info(self, labels: Sequence[str]) -> ComparisonInfo:
        """Return what was read for each of `labels`, and separately the counts of their whole sources."""
        return build_comparison_info(self._context, labels)

    def get_dropped_input_warnings(self, labels: Sequence[str]) -> list[str]:
        """Return a sentence for each of `labels` from which reading dropped anything but rare words."""
        return get_dropped_input_warnings(self._context, labels)

    def get_small_corpus_warnings(self, labels: Sequence[str]) -> list[str]:
        """Return warnings about those of `labels` that have little text."""
        return get_small_corpus_warnings(self._context, labels)

    def select_map_word_set(self) -> WordSet:
        """Return the default set of `word_map`. Raise `InputError` if no set suits the language."""
        return select_map_word_set(self._context)

    @property
    def corpus_noun(self) -> CorpusNoun:
        """The term for what is compared: period, group or corpus."""
        return get_corpus_noun(self._context)

    @property
    def has_split(self) -> bool:
        """Whether the settings split a source into periods or groups."""
        return has_split(self.settings)

    def get_unsplit_settings(self) -> Settings:
        """Return the settings without the split, and without the conditions of `where` that select its groups."""
        settings, split_key = self.settings, normalize_name(self.settings.by or "")
        where = [text for text in settings.where if normalize_name(Condition.parse(text).field_name) != split_key]
        return settings.with_values(dict.fromkeys(("by", "groups", "bins", "over", "pair")) | {"where": where})

    def compute_faceted_statistics(self) -> FieldStatistics:
        """Return `fields()`, except that each field is counted without the conditions of `where` on itself."""
        progress = self._context.progress
        text_sources = group_text_sources(self._context.catalog.readers, self.settings, progress)
        return compute_field_statistics(text_sources, progress, self.settings.where)

    def propose_comparisons(self) -> list[Proposal]:
        """Return the likely splits of the only corpus, likeliest first. Empty if there are several corpora."""
        return propose_comparisons(self._context)

    def rank_pair(self) -> PairRanking:
        """Return the ranking of the pair over all its text, whether or not `over` is set."""
        return attach_neighbour_loader(self._context, rank_words(self._context))

    def rank_pair_before_test(self) -> PairRanking | None:
        """Return `rank_pair` without its test, or None unless the test would noticeably delay it."""
        ranking = rank_pair_before_test(self._context)
        return None if ranking is None else attach_neighbour_loader(self._context, ranking)

    def trace_spaces(self, word: str, companions: Sequence[str] | None = None) -> Timeline:
        """Return the timeline of `word` over the corpora, whether or not `over` is set."""
        return compute_timeline(self._get_query_context(word), word, companions)

    def load_overlaps(self, ranking: PairRanking) -> PairRanking:
        """Return `ranking` with its lazy overlaps computed, reporting progress to this study's callback."""
        return ranking.with_overlaps(self._context.progress)

    def add_neighbour_columns(self, table: Table, top: int = 10, across: AcrossRanking | None = None) -> Table:
        """Return `table` with each word's `top` neighbours in the pair, or around its change point in `across`."""
        return add_neighbour_columns(self._context, table, top, across)

    def add_counterparts(self, exclusive_words: ExclusiveWords) -> ExclusiveWords:
        """Return the new or vanished words with the likeliest counterpart of each on the other side."""
        return add_counterparts(self._context, exclusive_words)

    def select_representative_spaces(self, word: str, change_point: ChangePoint) -> list[str]:
        """Return the label of one corpus on each side of `change_point`."""
        return select_representative_spaces(self._context, word, change_point)

    def complete_word(self, prefix: str) -> str | None:
        """Return a word that starts with `prefix`. Only loaded embeddings are searched, so the call never blocks."""
        loaded_embeddings = [value for value in self._context.memo.values() if isinstance(value, Embeddings)]
        return complete_prefix(prefix, loaded_embeddings)

    def strip_sense_number(self, query_text: str) -> str:
        """Return `energy` for the sense query `energy#2`, and any other query unchanged."""
        return self._strip_sense_number(query_text)

    def build_concordance(
        self, word: str, options: ConcordanceOptions, labels: Sequence[str] | None = None
    ) -> Concordance:
        """Return all occurrences of `word` in `labels`, sorted and filtered. Their text is loaded on demand."""
        if options.score_order is None:
            return self._build_concordance(word, options, labels)
        from lexshift.core.profile.occurrence_scores import score_occurrences  # loads scipy

        scorer = partial(score_occurrences, self._context, options.score_order.measure)
        labels = labels or get_ordered_labels(self._context)[0]
        return build_concordance(self._get_query_context(word), word, labels, options, scorer)

    def list_rating_names(self) -> list[str]:
        """Return the names of the measures that the `norms` file adds to a profile."""
        if not self.settings.norms:
            return []
        from lexshift.core.profile.ratings import list_rating_names  # loads the lemmatizer

        return list_rating_names(self._context)

    def widen_line(self, line: ConcordanceLine, window_size: int) -> ConcordanceLine:
        """Return the occurrence of `line` with `window_size` words on each side."""
        return build_concordance_lines(self._context.catalog.get_corpus(line.space), line.occurrence, window_size)[0]

    def open_document(self, line: ConcordanceLine) -> PagedDocument:
        """Return the document that contains `line`."""
        return PagedDocument.from_line(self._context.catalog.get_corpus(line.space).unphrased, line)

    def build_quotation(self, line: ConcordanceLine) -> Quotation:
        """Return the whole sentence of `line`, with its citation."""
        return build_quotation(self._context.catalog.get_corpus(line.space), line)

    def select_default_word_set(self) -> WordSet:
        """Return the bias word set that best suits the vocabulary."""
        return select_default_word_set(self._context)

    def _get_reviewable_paths(self) -> list[str]:
        paths = map(self.get_source_path, self.source_paths)
        return [get_absolute_path(path) for path in paths if not is_builtin_source(path)]

    def select_next_method(self, current_method: str | None, *, across: bool) -> Settings:
        """Return the settings with the scoring method that follows `current_method` in the app's cycle."""
        return select_next_method(self.settings, current_method, across=across)
