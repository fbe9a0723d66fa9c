"""The Change tab with a pair of corpora."""

import re
import threading
from dataclasses import replace

import pytest
from support.app_driver import run_app
from support.samples import generate_lines, write_lines, write_periods_table

from lexshift.core import Study
from lexshift.core.ranking import pair, pipeline
from lexshift.tui.tabs.base import SettingsChanged


def get_preview_text(driver):
    """Return the text that the side pane displays, on one line."""
    rows = [line.split("││")[1].rstrip("│") for line in driver.text.splitlines() if "││" in line]
    return " ".join(" ".join(rows).split())


async def test_preview_follows_cursor_through_ranking(corpora):
    study = Study(*corpora)
    words = study.rank().words
    async with run_app(*corpora, size=(80, 36)) as driver:
        assert "1900 ↔ 1990" in driver.text and "adjusted" in driver.text and "Too little text" in driver.text
        for keys, expected_index in (([], 0), (["j", "down", "j", "k"], 2), (["G"], -1), (["S"], -1), (["S"], 0)):
            await driver.press(*keys)
            assert driver.tab.word == words[expected_index]
            assert all(neighbour in driver.text for neighbour in study.neighbours(words[expected_index])["1990"][:7])


async def test_current_word_survives_cancelled_search_and_change_of_list(corpora):
    words = Study(*corpora).rank().words
    async with run_app(*corpora) as driver:
        await driver.press("s")
        assert driver.tab.word == min(words)
        await driver.press("/", *"mou")
        assert [words[row] for row in driver.tab.table.order] == ["mouse"]
        await driver.press("escape")
        assert driver.tab.word == min(words) and len(driver.tab.table.order) == len(words)
        await driver.press("v")
        assert driver.tab.word == min(words) and "covid" in driver.text
        await driver.press("j")
        assert driver.tab.word == "covid"
        await driver.press("v")
        assert driver.tab.word == "telegraph"


@pytest.fixture
def release_event(monkeypatch):
    """Make the sample count as large, and return the event for which its significance test waits."""
    event, estimate_effects = threading.Event(), pair._estimate_effects
    monkeypatch.setattr(pipeline, "MIN_SLOW_TEST_TOKENS", 0)
    monkeypatch.setattr(pair, "_estimate_effects", lambda inputs: event.wait() and estimate_effects(inputs))
    yield event
    event.set()


@pytest.mark.parametrize("keys", [[], ["j", "j"]])
async def test_large_pair_is_listed_while_its_test_runs(corpora, release_event, keys):
    untested_words = Study(*corpora, control=False).rank().words
    async with run_app(*corpora, size=(120, 36), wait=False) as driver:
        await driver.wait_for_text("test in progress")
        assert driver.tab.word_list.words == untested_words
        driver.send_keys(*keys)
        await driver.flush_messages()
        release_event.set()
        await driver.wait_for_text(" significant")
        await driver.wait_for_idle()
        ranking = Study(*corpora).rank()
        assert "test in progress" not in driver.text and driver.tab.word_list.words == ranking.words
        assert driver.tab.word == (untested_words[2] if keys else ranking.words[0])
        assert "not tested" not in get_preview_text(driver)
        assert not driver.tab.word_list.has_pending_overlaps


async def test_cached_test_is_listed_at_once(corpora, release_event, monkeypatch):
    release_event.set()
    Study(*corpora).rank()
    monkeypatch.setattr(pipeline, "build_pair_entry", None)
    async with run_app(*corpora) as driver:
        assert driver.tab.ranking.q_values is not None


async def test_cancelled_test_runs_again_on_reload(corpora, release_event):
    async with run_app(*corpora, size=(120, 36), wait=False) as driver:
        await driver.wait_for_text("test in progress")
        driver.explorer.action_cancel_jobs()
        await driver.wait_for_text("Cancelled")
        assert driver.tab.ranking is None
        release_event.set()
        await driver.press("ctrl+r")
        assert driver.tab.ranking.q_values is not None


async def test_significant_subset_needs_no_other_key(corpora):
    async with run_app(*corpora) as driver:
        await driver.press("w", "G", "enter")
        assert driver.tab.word == "mouse" and "significant: " in driver.text
        assert len(driver.tab.table.order) == (Study(*corpora).rank().q_values < 0.05).sum()


async def test_test_key_turns_test_off_and_significant_subset_turns_it_on(corpora):
    async with run_app(*corpora) as driver:
        await driver.press("z")
        assert driver.tab.ranking.settings.control is False
        assert "not tested" in driver.text and "effect" not in driver.text and "not significant" not in driver.text
        await driver.press("w", "G", "enter")
        assert driver.tab.ranking.settings.control is None and driver.tab.word == "mouse" and "effect" in driver.text


async def test_cursor_skips_divider_and_nonsignificant_words_stay_marked_when_sorted(corpora):
    ranking = Study(*corpora).rank()
    significant_count = int(ranking.significance_mask.sum())
    async with run_app(*corpora) as driver:
        await driver.press(*"j" * significant_count)
        last_word, next_word = ranking.words[significant_count - 1 : significant_count + 1]
        assert re.search(rf" {last_word} .*\n.*not significant \(q.*\n.*▶ +\d+ {next_word} ", driver.text)
        assert driver.tab.word == next_word and "did not change significantly" in get_preview_text(driver)
        await driver.press("s")
        assert "not significant (q" not in driver.text
        assert re.search(rf"{min(ranking.words)} .*\([01]\.\d\d\)", driver.text)


async def test_ranking_without_significant_word_states_that_first():
    sources = [write_lines(f"{name}.txt", generate_lines(seed=seed)) for seed, name in enumerate("ab")]
    async with run_app(*sources) as driver:
        assert not driver.tab.ranking.significance_mask.any()
        banner_text = driver.text.split("╭")[0].split("\n", 3)[3]
        assert banner_text.split() == driver.tab.ranking.test_notice.split()
        assert "Most changed" not in driver.text and driver.text.count("No word is significant") == 1
        await driver.press("v")
        assert not driver.tab.banner.display


async def test_vector_files_state_that_they_allow_no_test(vector_files):
    async with run_app(*vector_files) as driver:
        await driver.press("z")
        assert (
            "allows no significance test" in driver.text.splitlines()[3] and driver.tab.ranking.settings.control is None
        )
        for key in "25":
            await driver.press(key)
            assert "allow no significance test" in driver.text


async def test_preview_neighbours_and_timeline_display_same_effect(corpora):
    effect = Study(*corpora).rank().effect("mouse")
    async with run_app(*corpora) as driver:
        assert f"{effect.value:.2f}, 95% CI [{effect.low:.2f}, {effect.high:.2f}]" in get_preview_text(driver)
        for key in "25":
            await driver.press(key)
            assert str(effect) in driver.unwrapped_text


async def test_unmatched_search_text_is_scored_as_query(corpora):
    async with run_app(*corpora, size=(120, 36)) as driver:
        await driver.press("/", *"mou*|dog", "enter")
        assert (
            driver.tab.word == "mou*|dog" and "dog matches" in driver.text and "p < 0.001" in get_preview_text(driver)
        )
        await driver.press("c")
        assert driver.tab.result.totals["1900"] > 100
        await driver.press("escape", "escape")
        assert driver.tab.word == "mouse"


async def test_names_key_removes_capitalised_words(corpora):
    for is_later, path in enumerate(corpora):
        write_lines(path, [line.replace(" cat", " Cat") for line in generate_lines(bool(is_later))])
    async with run_app(*corpora, size=(120, 36)) as driver:
        assert "cat" in driver.tab.ranking.words
        await driver.press("N")
        assert "cat" not in driver.tab.ranking.words and "without names" in driver.text


async def test_finding_is_displayed_whole_and_copied(corpora):
    expected = Study(*corpora).describe("mouse")
    async with run_app(*corpora) as driver:
        assert "rose from 0% to 100%" in expected
        assert expected.replace(" ", "") in get_preview_text(driver).replace(" ", "")
        await driver.press("C")
        assert driver.app.clipboard == expected and "Sent to the clipboard" in driver.text


async def test_finding_is_displayed_before_any_job_finishes(corpora):
    async with run_app(*corpora) as driver:
        tab, word = driver.tab, driver.tab.word_list.words[1]
        tab.preview.load_word(tab.word_list, word, is_query=False)
        assert f"“{word}”" in tab.preview.finding.statement and tab.preview.neighbourhood is None


async def test_explanation_has_values_of_selected_word_and_scrolls_to_status_bar(corpora):
    effect = Study(*corpora).rank().effect("mouse")
    async with run_app(*corpora) as driver:
        assert "H explain" in driver.text.splitlines()[-1]
        await driver.press("H")
        assert f"effect size {effect.value:.2f}" in driver.text and "95% confidence interval" in driver.text
        assert "running word" not in driver.text
        await driver.press("G")
        assert "running word" in driver.text and "scoring method" in driver.text


async def test_hidden_score_is_explained_and_new_comparison_opens_at_first_row():
    async with run_app(write_periods_table(), bins="decade", size=(80, 24)) as app:
        await app.press("H")
        assert "order of the list: score" in app.text
        await app.press("escape", "G")
        app.tab.post_message(SettingsChanged(replace(app.explorer.state.study.settings, where=("year>1905",))))
        await app.press("escape")
        assert app.tab.table.cursor == 0 and app.tab.word == app.tab.first_word
