"""The Change tab: the rankings, the new and vanished words, and the keywords, with a preview of the selected word."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.message import Message
from textual.widgets import Input

from lexshift.core.findings.results import Finding, WordListResult
from lexshift.core.frequency.results import Keywords
from lexshift.core.gaps.results import DIRECTIONS, TrendRanking
from lexshift.core.glossary import Explanation, find_explanations
from lexshift.core.interactive_study import InteractiveStudy
from lexshift.core.ranking.exclusive_words import ExclusiveWords
from lexshift.core.ranking.results import AcrossRanking, WordRanking
from lexshift.core.results.display import escape_control_characters, format_count
from lexshift.core.results.notice import Notice
from lexshift.core.results.table import Table
from lexshift.core.settings import FILTER_NAMES, Settings
from lexshift.data.user.notes import Annotation
from lexshift.tui.dialogs.options import PERIOD_PREVIEW_WORD_COUNT, build_options_form, build_period_menu
from lexshift.tui.dialogs.page import MenuScreen, build_copied_text_screen, make_menu_callback
from lexshift.tui.state import ExplorerState, ExportableView
from lexshift.tui.tabs.base import BaseTab, SettingsChanged, get_next_choice
from lexshift.tui.tabs.change_columns import build_list_columns
from lexshift.tui.tabs.change_lists import (
    ACROSS_RANKING,
    LIST_KINDS,
    PAIR_RANKING,
    SUBSET_DESCRIPTIONS,
    TREND_RANKING,
    ListKind,
    Ranking,
    WordFilter,
    WordListLoader,
    format_list_subtitle,
    format_list_title,
    get_default_list_kind,
    get_nonsignificant_mask,
)
from lexshift.tui.tabs.change_preview import WordPreview
from lexshift.tui.widgets.canvas import set_border_titles
from lexshift.tui.widgets.inputs import TextInput
from lexshift.tui.widgets.status_bars import NoticeBanner
from lexshift.tui.widgets.table import DimmedRows, VirtualTable

QUERY_HINT = "Press Enter to score it as a word, a phrase, a wildcard (immigra*) or alternatives (a|b)."
DIVIDER_LABEL = f"not significant (q >= {InteractiveStudy.SIGNIFICANCE_LEVEL})"
CHANGE_BINDINGS: list[BindingType] = [
    Binding(
        "slash",
        "open_search",
        "Find",
        tooltip="Search the list. If nothing matches, Enter scores the text as a word, phrase or wildcard.",
        id="find",
    ),
    Binding(
        "C", "copy_finding", "Copy", tooltip="Copy the selected word's result, as sentences for a paper.", id="copy"
    ),
    Binding(
        "v",
        "cycle_list",
        "Next list",
        tooltip="Show the next list: the rankings, new words, vanished words or keywords.",
        id="list",
    ),
    Binding("V", "select_list", "Choose a list", show=False, tooltip="Select a list from a menu.", id="lists"),
    Binding(
        "d",
        "select_period(True)",
        "When",
        tooltip="Show only the words whose change point is in one period.",
        id="when",
    ),
    Binding(
        "d",
        "select_period(False)",
        "Where",
        tooltip="Show only the words for which one group differs from the others.",
        id="where",
    ),
    Binding(
        "d",
        "select_direction",
        "Direction",
        tooltip="Show only the words on which the groups diverged, or converged.",
        id="direction",
    ),
    Binding(
        "a",
        "cycle_method",
        "Method",
        tooltip="Use the next scoring method: adjusted, overlap, Procrustes or, with an encoder, contextual.",
        id="method",
    ),
    Binding("z", "toggle_test", "Test", tooltip="Turn the permutation test off or on.", id="control"),
    Binding("s", "sort_table", "Sort", tooltip="Sort by the next column.", id="sort"),
    Binding("S", "reverse_sort", "Reverse the order", show=False, id="reverse"),
    Binding(
        "w",
        "select_subset",
        "Show only",
        tooltip="Show only the marked, noted, hidden or significant words.",
        id="subset",
    ),
    Binding(
        "f",
        "cycle_filter",
        "Vocabulary filter",
        show=False,
        tooltip="Use the next filter: standard, none (all shared words) or gonen.",
        id="filter",
    ),
    Binding("N", "toggle_names", "Names", tooltip="Hide or show proper names.", id="names"),
    Binding(
        "P",
        "edit_setting('pos')",
        "Part of speech",
        show=False,
        tooltip="Rank only one part of speech. The corpus must be tagged.",
        id="pos",
    ),
    Binding(
        "K",
        "edit_setting('k')",
        "Set k",
        show=False,
        tooltip="Set the number of nearest neighbours that are compared.",
        id="k",
    ),
    Binding("escape", "close_search", "Clear", tooltip="Clear the search.", id="clear-find"),
    # These two apply while the search input has the focus.
    Binding("down", "move_cursor(1)", show=False),
    Binding("up", "move_cursor(-1)", show=False),
]


class ChangeTab(BaseTab):
    """Displays one word list, filtered by subset, period and search text.

    Search text that matches no word can be scored as a query, which is then displayed as a list of one row.
    """

    NAME = "Change"
    DESCRIPTION = (
        "The words whose usage differs most. Significant words (q < 0.05) come first, in order of change score. The "
        "side pane states the selected word's result. Close this page and press H for how to read every number."
    )
    BINDINGS = CHANGE_BINDINGS

    class WordListChanged(Message):
        """Posted when a list has been loaded or discarded."""

    def __init__(self, state: ExplorerState) -> None:
        super().__init__(state)
        self.banner = NoticeBanner()
        self.table = VirtualTable()
        self.preview = WordPreview(state)
        self.list_kind = LIST_KINDS.get(state.view_state.get("list", ""), PAIR_RANKING)
        self.loader = WordListLoader(
            state,
            self._handle_list_loaded,
            self._handle_list_tested,
            self._handle_list_completed,
            self._handle_list_error,
            self.show_toast,
        )
        self._search_input = TextInput(placeholder="find a word")
        self._search_input.display = False
        self._word_before_search: str | None = None
        self._word_filter: WordFilter | None = None
        self._subset = "all"
        self._period = state.view_state.get("when", "")
        """The selected period or group. In `TREND_RANKING`, the selected direction."""
        self._previous_default_kind: ListKind | None = None
        """The default ranking at the previous load. None before the first."""
        self._previous_pair: list[str] = []

    def compose(self) -> ComposeResult:
        yield self.banner
        yield Horizontal(self.table, self.preview)
        yield self._search_input

    @property
    def focus_target(self) -> VirtualTable:
        return self.table

    @property
    def word_list(self) -> WordListResult | None:
        """The displayed list, before filtering."""
        return self._word_filter.word_list if self._word_filter else None

    @property
    def ranking(self) -> Ranking | None:
        """The ranking of the corpora that the displayed list compares, if it is loaded."""
        result = self.loader.results.get(self.list_kind.ranking_kind)
        return result if isinstance(result, Ranking) else None

    @property
    def notices(self) -> list[Notice]:
        """The notices that apply to the displayed list."""
        result = self.word_list if isinstance(self.word_list, Keywords) else self.ranking
        return result.notices if result else []

    @property
    def resolved_settings(self) -> dict[str, str]:
        """The values of the automatic settings, including those that only a ranking determines."""
        values = dict(self.state.summary.resolved_settings)
        if ranking := self.ranking:
            values |= {"stop_words": ranking.stop_list_name, "unit": ranking.metadata.unit_description or "none"}
        if isinstance(ranking, WordRanking):
            values |= {"method": ranking.method, "k": str(ranking.k or "not used")}
        return values

    @property
    def word(self) -> str | None:
        return self._selected_word or self.state.word

    @property
    def first_word(self) -> str | None:
        """The word in the table's top row."""
        return self.word_list.words[self.table.order[0]] if self.word_list and len(self.table.order) else None

    def sync_word(self) -> None:
        if self.word_list:
            self._select_current_word(self.word_list)

    def load_results(self) -> None:
        """Also switch to the default ranking if that has changed, or if the user has selected another pair."""
        summary, kind = self.state.summary, self.list_kind
        default_kind = get_default_list_kind(summary)
        if self._previous_default_kind is None:
            should_switch = kind.is_ranking and "list" not in self.state.view_state
        else:
            is_new_default = default_kind is not self._previous_default_kind
            is_new_pair = summary.pair != self._previous_pair
            should_switch = (kind.is_ranking and is_new_default) or (kind.is_across and is_new_pair)
            self._period = ""
        if should_switch or not kind.is_available(summary):
            self.list_kind, self._period = default_kind, ""
        self._previous_default_kind, self._previous_pair = default_kind, summary.pair
        self.loader.results.clear()
        self._load_list()

    def show_message(self, message: str, style: str = "muted") -> None:
        self._word_filter = None
        self.banner.set_notice(None)
        self.table.show_message(message, style)
        set_border_titles(self.table, "")
        self.post_message(self.WordListChanged())

    def get_exportable_view(self) -> ExportableView | None:
        if (word_list := self.word_list) is None:
            return None
        rows, annotations = self.table.order, self.state.notebook.annotations
        return ExportableView(
            self.list_kind.name,
            lambda row_count: _add_annotation_columns(word_list.table(rows[: row_count or None].tolist()), annotations),
        )

    def get_details(self) -> list[str]:
        if self.ranking is None or isinstance(self.word_list, Keywords):
            return list(self.notices)
        return [*(f"{name}: {value}" for name, value in self.ranking.get_diagnostics().items()), *self.notices]

    def get_explanations(self) -> list[Explanation]:
        if (word_list := self.word_list) is None:
            return []
        explanations = [*self.preview.get_explanations(), *self.table.get_explanations()]
        if isinstance(word_list, WordRanking) and all(item.term_key != "score" for item in explanations):
            row = self.table.selected_row  # the score determines the order even if its column is hidden
            score = "" if row is None else f"{word_list.scores[row]:z.{word_list.score_decimals}f}"
            explanations.insert(0, Explanation("score", score, "order of the list: score"))
        if not self._is_query_displayed:
            explanations.append(Explanation("word_count", label=format_count(len(word_list.words), "word")))
            tested_count = word_list.metadata.tested_word_count if isinstance(word_list, Ranking) else 0
            if 0 < tested_count < len(word_list.words):
                explanations.append(Explanation("word_count", label=f"{tested_count:,} tested"))
        if isinstance(word_list, ExclusiveWords):
            return [Explanation("exclusive_word"), *explanations]
        if isinstance(word_list, Keywords) or word_list.q_values is not None:
            if not self._is_query_displayed:
                significant_count = word_list.significance_mask[self.table.order].sum()
                explanations.append(Explanation("significant", label=f"{significant_count:,} significant"))
            explanations.append(Explanation("sampling_unit", label=word_list.metadata.unit_description))
        return [*explanations, *find_explanations(self.banner.notice or "")]

    def refresh_notes(self) -> None:
        self._refill_table()
        self.preview.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        summary, kind = self.state.summary, self.list_kind
        if action == "toggle_names" or (action, parameters) == ("edit_setting", ("pos",)):
            return bool(summary.text_labels)
        if action == "select_period":
            return kind.is_across and parameters == (summary.period_span is not None,)
        if action == "select_direction":
            return kind is TREND_RANKING
        if action == "toggle_test":
            return self._can_toggle_test
        if action == "cycle_method":
            is_scored = not kind.needs_text and kind is not TREND_RANKING
            return is_scored and (summary.text_labels == summary.labels or not kind.is_across)
        return self._search_input.display if action == "close_search" else True

    def action_open_search(self) -> None:
        self._search_input.display = True
        self._word_before_search = self.state.word
        self.screen.set_focus(self._search_input)

    def action_close_search(self) -> None:
        """Clear the search. If it was never submitted, also return to the word that was current before it."""
        is_cancelled = self._search_input.has_focus
        self._search_input.display = False
        self._search_input.value = ""
        self.screen.set_focus(self.table)
        self.refresh_bindings()
        was_query = self._discard_query()
        self._fill_table(None if was_query else self.table.selected_row)
        if is_cancelled and self.word_list:
            self.state.set_word(self._word_before_search, clear_history=True)
            self._select_current_word(self.word_list)

    def action_copy_finding(self) -> None:
        def copy_finding(finding: Finding) -> None:
            text = escape_control_characters(str(finding))
            self.app.copy_to_clipboard(text)
            if self.screen.is_active:
                self.app.push_screen(build_copied_text_screen(text))

        self.preview.load_complete_finding(copy_finding)

    def action_move_cursor(self, offset: int) -> None:
        self.table.action_move(offset)

    def action_sort_table(self) -> None:
        self.table.sort_by_next_column()

    def action_reverse_sort(self) -> None:
        self.table.reverse_sort()

    def action_cycle_list(self) -> None:
        names = [kind.name for kind in self._available_kinds]
        self._switch_list(LIST_KINDS[get_next_choice(self.list_kind.name, names)])

    def action_select_list(self) -> None:
        kinds = self._available_kinds
        menu = MenuScreen("Lists", [(kind.label, kind.description) for kind in kinds], kinds.index(self.list_kind))
        self.app.push_screen(menu, make_menu_callback(lambda index: self._switch_list(kinds[index])))

    def action_select_period(self, _is_ordered: bool) -> None:
        """`_is_ordered` tells the binding for periods from that for groups, in `check_action`."""
        if isinstance(word_list := self.loader.results.get(self.list_kind), AcrossRanking | Keywords):
            self.app.push_screen(*build_period_menu(word_list, self._period, self._set_period))

    def action_select_direction(self) -> None:
        if not isinstance(ranking := self.ranking, TrendRanking):
            return
        directions = ["", *DIRECTIONS]
        word_lists = [ranking.words, *(ranking.only(direction).words for direction in DIRECTIONS)]
        entries = [
            (direction or "both", ", ".join(words[:PERIOD_PREVIEW_WORD_COUNT]))
            for direction, words in zip(directions, word_lists, strict=True)
        ]
        menu = MenuScreen("Direction of the trend", entries, directions.index(self._period))
        self.app.push_screen(menu, make_menu_callback(lambda index: self._set_period(directions[index])))

    def action_select_subset(self) -> None:
        subsets = list(SUBSET_DESCRIPTIONS)

        def set_subset(index: int) -> None:
            self._subset = subsets[index]
            if self._subset == "significant" and self._can_toggle_test and self.state.study.settings.control is False:
                self.action_toggle_test()
            self._fill_table(self.table.selected_row)

        menu = MenuScreen("Show only", list(SUBSET_DESCRIPTIONS.items()), subsets.index(self._subset))
        self.app.push_screen(menu, make_menu_callback(set_subset))

    def action_cycle_method(self) -> None:
        study = self.state.study
        current_method = self.ranking.method if isinstance(self.ranking, WordRanking) else study.settings.method
        self._post_settings(study.select_next_method(current_method, across=self.list_kind is ACROSS_RANKING))

    def action_cycle_filter(self) -> None:
        settings = self.state.study.settings
        self._post_settings(replace(settings, filter=get_next_choice(settings.filter, FILTER_NAMES)))

    def action_toggle_names(self) -> None:
        settings = self.state.study.settings
        self._post_settings(replace(settings, hide_names=not settings.hide_names))

    def action_edit_setting(self, name: str) -> None:
        settings = self.state.study.settings
        self.app.push_screen(build_options_form(settings, self.resolved_settings, self._post_settings, (name,)))

    def action_toggle_test(self) -> None:
        settings = self.state.study.settings
        self._post_settings(replace(settings, control=None if settings.control is False else False))

    @on(VirtualTable.Moved)
    def _follow_selection(self) -> None:
        self.state.view_state["when"] = self._period
        if not self.display:
            return
        word = self._selected_word
        if word and word != self.state.base_word:
            self.state.set_word(word, clear_history=True)
            self.state.is_word_user_selected = self.table.cursor > 0 or bool(self._search_input.value)
        self.preview.load_word(self.word_list, word, is_query=self._is_query_displayed)

    @on(Input.Changed)
    def _update_search(self) -> None:
        if self._search_input.display:
            self._discard_query()
            self._fill_table_from_top()

    @on(Input.Submitted)
    def _submit_search(self) -> None:
        if not self._search_input.value:
            self.action_close_search()
        elif self.word_list and not isinstance(self.word_list, ExclusiveWords) and not len(self.table.order):
            self._score_query(self._search_input.value.strip())
        self.screen.set_focus(self.table)

    @property
    def _available_kinds(self) -> list[ListKind]:
        return [kind for kind in LIST_KINDS.values() if kind is self.list_kind or kind.is_available(self.state.summary)]

    @property
    def _selected_word(self) -> str | None:
        row = self.table.selected_row
        return self.word_list.words[row] if self.word_list and row is not None else None

    @property
    def _is_query_displayed(self) -> bool:
        return self.word_list is not None and self.word_list is not self.loader.results.get(self.list_kind)

    @property
    def _can_toggle_test(self) -> bool:
        """Vectors allow no test, and a ranking by trend always has one. `--control` on vectors can be turned off."""
        summary, kind = self.state.summary, self.list_kind
        is_text = summary.text_labels == summary.labels if kind.is_across else summary.is_text_pair
        return kind in (PAIR_RANKING, ACROSS_RANKING) and (is_text or bool(self.state.study.settings.control))

    def _set_period(self, period: str) -> None:
        self._period = period
        self._fill_table_from_top()

    def _post_settings(self, settings: Settings) -> None:
        self.post_message(SettingsChanged(settings))

    def _switch_list(self, kind: ListKind) -> None:
        self.list_kind, self._period = kind, ""
        self.table.reset_sort()
        self.state.clear_default_word()
        if not self.is_stale:
            self._load_list()

    def _load_list(self) -> None:
        kind = self.list_kind
        self.state.view_state["list"] = kind.name
        self.state.runner.cancel(self.job_group)
        self.refresh_bindings()
        if kind not in self.loader.results:
            self.show_message("Ranking…" if kind.is_ranking else "Counting…")
        self.loader.load_list(kind)

    def _handle_list_loaded(self, kind: ListKind, word_list: WordListResult) -> None:
        self.post_message(self.WordListChanged())
        if kind is self.list_kind:
            self._set_word_list(word_list)
            self._fill_table_from_top()
            self._select_current_word(word_list)

    def _handle_list_tested(self, untested_list: WordListResult, word_list: WordListResult) -> None:
        """A word that the user selected stays selected. Otherwise the cursor moves to the new first word."""
        if self.word_list is not untested_list:
            self.post_message(self.WordListChanged())
            return
        if self.display:
            self.state.clear_default_word()
        self._handle_list_loaded(self.list_kind, word_list)

    def _handle_list_completed(self, word_list: WordListResult, completed_list: WordListResult) -> None:
        if self.word_list is word_list:
            self._set_word_list(completed_list)
            self._refill_table()

    def _handle_list_error(self, kind: ListKind, error_message: str) -> None:
        if kind is self.list_kind:
            self.show_error(
                error_message + (" Press v for the next list." if kind.is_across or kind.needs_over else "")
            )

    def _score_query(self, query_text: str) -> None:
        """Display `query_text` as a list of one row, on which every key works as it does on a word."""
        compute_list = self.list_kind.compute

        def show_query(word_list: WordListResult) -> None:
            self._set_word_list(word_list)
            self._fill_table(None)
            self.loader.load_deferred_columns(word_list, self.job_group)

        self.table.show_message("Scoring…")
        self.state.submit_job(
            self.job_group,
            lambda study: compute_list(study.using(words=[query_text])),
            show_query,
            self.table.show_message,
        )

    def _discard_query(self) -> bool:
        """Return to the full list, and return whether a scored query was displayed."""
        self.state.runner.cancel(self.job_group)
        if was_query := self._is_query_displayed and self.list_kind in self.loader.results:
            self._set_word_list(self.loader.results[self.list_kind])
        return was_query

    def _set_word_list(self, word_list: WordListResult) -> None:
        """Also display the test's notice above a ranking without a significant word, or that allows no test."""
        self._word_filter = WordFilter(word_list, self.state.notebook)
        ranking = self.ranking if self.list_kind.is_ranking else None
        self.banner.set_notice(ranking.test_notice if ranking and not ranking.significance_mask.any() else None)

    def _select_current_word(self, word_list: WordListResult) -> None:
        """If the table lacks the current word, select nothing, so that the current word does not change."""
        word = self.state.base_word
        self.table.select_row(word_list.word_indices.get(word or ""))
        if word and word != self.word:
            self.table.clear_selection()

    def _fill_table_from_top(self) -> None:
        self.table.cursor = 0
        self._fill_table(None)

    def _refill_table(self) -> None:
        """Fill the table again, preserving its selection or its lack of one."""
        has_no_selection = self.table.has_no_selection
        self._fill_table(self.table.selected_row)
        if has_no_selection:
            self.table.clear_selection()

    def _fill_table(self, selected_row: int | None) -> None:
        if self._word_filter is None:
            return
        word_list, kind = self._word_filter.word_list, self.list_kind
        search_text = self._search_input.value.strip()
        columns = build_list_columns(word_list, self.loader.results.get(kind, word_list), kind, self.state.notebook)
        empty_message = "No words to show."
        if search_text and not isinstance(word_list, ExclusiveWords):
            scope = f"{'that' if kind is TREND_RANKING else 'for'} {self._period} " if self._period else ""
            empty_message = f"No word {scope}matches. {QUERY_HINT}"
        if self._is_query_displayed:
            self.table.set_rows(columns, np.arange(len(word_list.words)), selected_row, empty_message)
            set_border_titles(self.table, "Your query")
            return
        rows = self._word_filter.select_rows(self._subset, self._period, search_text)
        nonsignificant_mask = get_nonsignificant_mask(word_list)
        dimmed_rows = None if nonsignificant_mask is None else DimmedRows(nonsignificant_mask, DIVIDER_LABEL)
        self.table.set_rows(columns, rows, selected_row, empty_message, dimmed_rows)
        filter_names = [self._period, "" if self._subset == "all" else self._subset]
        subtitle = format_list_subtitle(word_list, rows, filter_names, self.loader.is_loading(kind))
        title = format_list_title(word_list, kind, self.state.summary.period_span is not None)
        set_border_titles(self.table, title, subtitle)


def _add_annotation_columns(table: Table, annotations: Mapping[str, Annotation]) -> Table:
    """Return `table` with the columns `marked` and `note`, each only if some row has a value."""
    row_annotations = [annotations.get(word) for word in table.columns["word"]]
    marked = [True if annotation and annotation.marked else None for annotation in row_annotations]
    notes = [annotation.note if annotation else None for annotation in row_annotations]
    return table.with_columns(marked=marked, note=notes).drop_empty_columns(["marked", "note"])
