"""The word lists of the Change tab: their kinds and titles, how they are loaded, and how their rows are filtered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexshift.core.findings.results import WordListResult
from lexshift.core.frequency.results import Keywords
from lexshift.core.gaps.results import TrendRanking
from lexshift.core.interactive_study import InteractiveStudy
from lexshift.core.ranking.exclusive_words import ExclusiveWords
from lexshift.core.ranking.results import AcrossRanking, PairRanking
from lexshift.core.results.display import format_count
from lexshift.data.base.arrays import Ints, Mask
from lexshift.data.base.memoization import cached_property
from lexshift.data.base.normalization import normalize_case
from lexshift.data.user.notes import Annotation, Notebook
from lexshift.tui.state import ExplorerState, StudySummary

Ranking = PairRanking | AcrossRanking | TrendRanking

SUBSET_DESCRIPTIONS = {
    "all": "Every word that is not hidden",
    "marked": "The words that you marked with m",
    "noted": "The words that have a note",
    "hidden": "The words that you hid with x",
    "significant": f"The words with q < {InteractiveStudy.SIGNIFICANCE_LEVEL}",
}


@dataclass(frozen=True)
class ListKind:
    """One kind of word list, and how to compute it."""

    name: str
    """The identifier that is stored in recent.json, and the default name of an exported file."""
    label: str
    description: str
    compute: Callable[[InteractiveStudy], WordListResult]
    is_ranking: bool = False
    is_across: bool = False
    """Whether the list compares all corpora rather than the pair."""
    needs_text: bool = False
    needs_over: bool = False
    compute_untested: Callable[[InteractiveStudy], WordListResult | None] | None = None
    """Returns a list to display while `compute` runs the test, or None if that is fast."""

    @property
    def job_group(self) -> str:
        return f"list:{self.name}"

    @property
    def ranking_kind(self) -> "ListKind":
        """This kind if it is a ranking, or else the kind of ranking that compares the same corpora."""
        if self.is_ranking:
            return self
        return ACROSS_RANKING if self.is_across else PAIR_RANKING

    def is_available(self, summary: StudySummary) -> bool:
        """Return whether the study has the corpora that this list needs."""
        if self.needs_over and not summary.over:
            return False
        labels = summary.labels if self.is_across else summary.pair
        has_enough_corpora = len(labels) > 2 or not self.is_across
        return has_enough_corpora and (set(labels) <= set(summary.text_labels) or not self.needs_text)


TREND_RANKING = ListKind(
    "gaps",
    "Trends",
    "Words on which the two groups diverged or converged",
    InteractiveStudy.rank_trends,
    is_ranking=True,
    needs_over=True,
)
ACROSS_RANKING = ListKind(
    "across",
    "Usage: all",
    "Differences of usage among all periods or groups",
    lambda study: study.rank(across=True),
    is_ranking=True,
    is_across=True,
)
PAIR_RANKING = ListKind(
    "ranked",
    "Usage: A and B",
    "Differences of usage between A and B",
    InteractiveStudy.rank_pair,
    is_ranking=True,
    compute_untested=InteractiveStudy.rank_pair_before_test,
)
NEW_WORDS = ListKind("new", "New words", "Words in B that A lacks", InteractiveStudy.new_words)
VANISHED_WORDS = ListKind("vanished", "Vanished words", "Words in A that B lacks", InteractiveStudy.vanished_words)
PAIR_KEYWORDS = ListKind(
    "keywords",
    "Keywords: A and B",
    "Differences of frequency between A and B",
    InteractiveStudy.keywords,
    needs_text=True,
)
ACROSS_KEYWORDS = ListKind(
    "trends",
    "Keywords: all",
    "Rising and falling words, or each group's keywords",
    lambda study: study.keywords(across=True),
    is_across=True,
    needs_text=True,
)
LIST_KINDS = {
    kind.name: kind
    for kind in (TREND_RANKING, ACROSS_RANKING, PAIR_RANKING, NEW_WORDS, VANISHED_WORDS, PAIR_KEYWORDS, ACROSS_KEYWORDS)
}


def get_default_list_kind(summary: StudySummary) -> ListKind:
    """Return the ranking that the tab opens on."""
    if summary.over:
        return TREND_RANKING
    return ACROSS_RANKING if summary.prefers_across_ranking else PAIR_RANKING


def get_nonsignificant_mask(word_list: WordListResult) -> Mask | None:
    """Return which words are not significant. None unless `word_list` is a tested ranking."""
    return ~word_list.significance_mask if isinstance(word_list, Ranking) and word_list.q_values is not None else None


def format_list_title(word_list: WordListResult, kind: ListKind, is_chronological: bool) -> str:
    """Return the title of the table that displays `word_list`. It claims a finding only if some word is significant.

    `is_chronological` says that the corpora are periods.
    """
    if isinstance(word_list, ExclusiveWords):
        return f"{kind.name.capitalize()}: in {word_list.label}, not in {word_list.other_label}"
    if isinstance(word_list, Keywords):
        if not word_list.is_across:
            return "Keywords: more frequent in A or B"
        return "Rising and falling words" if word_list.is_ordered else "Each group's keywords"
    if (nonsignificant_mask := get_nonsignificant_mask(word_list)) is not None and nonsignificant_mask.all():
        title = "No significant word"
    elif isinstance(word_list, TrendRanking):
        title = "Diverging (+) and converging (-)"
    elif isinstance(word_list, AcrossRanking):
        title = "Most changed words" if word_list.is_ordered else "Most distinctive usage"
    else:
        title = "Most changed words" if is_chronological else "Most different usage"
    if word_list.settings.pos:
        title += f": {word_list.settings.pos}"
    return f"{title}, without names" if word_list.settings.hide_names else title


def format_list_subtitle(word_list: WordListResult, rows: Ints, filter_names: Sequence[str], is_testing: bool) -> str:
    """Return the non-empty `filter_names`, how many of the words are in `rows`, and how many are significant."""
    text = format_count(len(word_list.words), "word")
    if len(rows) < len(word_list.words):
        text = f"{len(rows):,} of {text}"
    if isinstance(word_list, Ranking) and "significant" not in filter_names:
        significant_count = int(word_list.significance_mask[rows].sum())
        untested_text = "test in progress" if is_testing else "not tested"
        text += f", {untested_text}" if word_list.q_values is None else f", {significant_count:,} significant"
    return f"{', '.join(filter(None, filter_names))}: {text}" if any(filter_names) else text


class WordFilter:
    """Selects the rows of one word list by annotation, period and search text."""

    def __init__(self, word_list: WordListResult, notebook: Notebook) -> None:
        self.word_list = word_list
        self._notebook = notebook

    def select_rows(self, subset: str, period: str, search_text: str) -> Ints:
        """Return the rows in `subset` (a key of `SUBSET_DESCRIPTIONS`) and `period` that contain `search_text`.

        For a `TrendRanking`, `period` is a direction instead.

        An exact match comes first, then the prefix matches, then the rest, each in the list's order.
        """
        mask = self._get_subset_mask(subset)
        if period and isinstance(self.word_list, AcrossRanking | Keywords):
            mask &= self.word_list.get_period_mask(period)
        elif period and isinstance(self.word_list, TrendRanking):
            mask &= self.word_list.get_direction_mask(period)
        rows = np.flatnonzero(mask)
        if not (search_text := normalize_case(search_text.strip())):
            return rows
        match_offsets = np.strings.find(self._normalized_words, search_text)
        rows = rows[match_offsets[rows] >= 0]
        return rows[np.lexsort((match_offsets[rows] > 0, (self._normalized_words != search_text)[rows]))]

    @cached_property
    def _normalized_words(self) -> NDArray[Any]:
        return np.array(list(map(normalize_case, self.word_list.words)), np.dtypes.StringDType())

    def _get_subset_mask(self, subset: str) -> Mask:
        if subset == "marked":
            return self._get_annotation_mask(lambda annotation: annotation.marked)
        if subset == "noted":
            return self._get_annotation_mask(lambda annotation: bool(annotation.note))
        hidden_mask = self._get_annotation_mask(lambda annotation: annotation.hidden)
        if subset == "hidden":
            return hidden_mask
        if subset == "significant":
            return ~hidden_mask & (not isinstance(self.word_list, ExclusiveWords) and self.word_list.significance_mask)
        return ~hidden_mask

    def _get_annotation_mask(self, predicate: Callable[[Annotation], bool]) -> Mask:
        mask = np.zeros(len(self.word_list.words), bool)
        for word, annotation in self._notebook.annotations.items():
            if predicate(annotation) and word in self.word_list.word_indices:
                mask[self.word_list.word_indices[word]] = True
        return mask


class WordListLoader:
    """Computes each kind of list once for the current settings, in background jobs.

    `on_tested` receives a ranking that was loaded before its test, and its replacement. `on_completed` receives a list
    and its replacement with the deferred columns. `on_warning` receives the errors after which a list can still be
    displayed, and `on_error` the others.
    """

    def __init__(
        self,
        state: ExplorerState,
        on_loaded: Callable[[ListKind, WordListResult], object],
        on_tested: Callable[[WordListResult, WordListResult], object],
        on_completed: Callable[[WordListResult, WordListResult], object],
        on_error: Callable[[ListKind, str], object],
        on_warning: Callable[[str], object],
    ) -> None:
        self.results: dict[ListKind, WordListResult] = {}
        self._state = state
        self._on_loaded = on_loaded
        self._on_tested = on_tested
        self._on_completed = on_completed
        self._on_error = on_error
        self._on_warning = on_warning

    def is_loading(self, kind: ListKind) -> bool:
        """Return whether a job for the list of `kind` is pending."""
        return kind.job_group in self._state.runner.jobs

    def load_list(self, kind: ListKind) -> None:
        """Load the list of `kind`, and also the ranking of the same corpora, whose notices apply to both."""
        if kind in self.results:
            self._store_result(kind, self.results[kind])
            return
        for required_kind in (kind, kind.ranking_kind):
            if required_kind not in self.results and not self.is_loading(required_kind):
                self._submit_first_job(required_kind)

    def load_deferred_columns(self, word_list: WordListResult, job_group: str) -> None:
        """Compute what `word_list` is first displayed without: a ranking's overlaps, or new words' counterparts."""

        def replace_list(completed_list: WordListResult) -> None:
            self.results = {
                kind: completed_list if result is word_list else result for kind, result in self.results.items()
            }
            self._on_completed(word_list, completed_list)

        submit_job = self._state.submit_job
        if isinstance(word_list, PairRanking) and word_list.has_pending_overlaps:
            submit_job(job_group, lambda study: study.load_overlaps(word_list), replace_list, self._on_warning)
        elif isinstance(word_list, ExclusiveWords) and word_list.counterparts is None:
            submit_job(job_group, lambda study: study.add_counterparts(word_list), replace_list, self._on_warning)

    def _submit_first_job(self, kind: ListKind) -> None:
        def compute_first_list(study: InteractiveStudy) -> tuple[WordListResult, bool]:
            untested_list = kind.compute_untested(study) if kind.compute_untested else None
            return (kind.compute(study), True) if untested_list is None else (untested_list, False)

        def store_first_list(result: tuple[WordListResult, bool]) -> None:
            word_list, is_final = result
            if not is_final:
                self._state.submit_job(
                    kind.job_group, kind.compute, partial(store_tested_list, word_list), handle_error
                )
            self._store_result(kind, word_list)

        def store_tested_list(untested_list: WordListResult, word_list: WordListResult) -> None:
            self.results[kind] = word_list
            self._on_tested(untested_list, word_list)
            self.load_deferred_columns(word_list, "overlaps")

        def handle_error(error_message: str) -> None:
            self.results.pop(kind, None)
            self._on_error(kind, error_message)

        self._state.submit_job(kind.job_group, compute_first_list, store_first_list, handle_error)

    def _store_result(self, kind: ListKind, word_list: WordListResult) -> None:
        self.results[kind] = word_list
        self._on_loaded(kind, word_list)
        if not self.is_loading(kind):
            job_group = "counterparts" if isinstance(word_list, ExclusiveWords) else "overlaps"
            self.load_deferred_columns(word_list, job_group)
