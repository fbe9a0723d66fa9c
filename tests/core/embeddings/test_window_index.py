"""The index of context windows gives what a scan of the text does, and every split of the text shares it."""

import shutil

import numpy as np
import pytest
from support.samples import generate_lines, write_lines

from lexshift.core import Study
from lexshift.core.embeddings import external_group_by, svd_basis, window_index
from lexshift.core.embeddings.cooccurrence import CooccurrenceCounter
from lexshift.core.embeddings.occurrence_vectors import OccurrenceEncoder
from lexshift.data.base.cache import Cache

FIRST_SPLIT, SECOND_SPLIT = "1900-1902,1903-1905", "1900-1901,1902-1905"


@pytest.fixture
def table_path():
    """The years alternate, and every third line has words that are too rare to be contexts."""
    rng, rows = np.random.default_rng(0), []
    lines_by_year = {year: generate_lines(year > 1902, 400, seed=year) for year in range(1900, 1906)}
    for index in range(400):
        for year, lines in lines_by_year.items():
            words = lines[index].split()
            for _ in range(3 if index % 3 == 0 else 0):
                words.insert(rng.integers(len(words) + 1), "".join(rng.choice(list("qwxz"), 9)))
            rows.append(f"{year},{index % 13},{' '.join(words)}")
    return write_lines("t.csv", ["year,author,text", *rows])


@pytest.fixture(autouse=True)
def use_index_for_small_text(monkeypatch):
    monkeypatch.setattr(window_index, "MIN_INDEXED_TOKENS", 0)
    monkeypatch.setattr(external_group_by, "MIN_BUCKET_ROWS", 3000)


def compute_results(table_path, bins, **settings):
    study = Study(table_path, bins=bins, **settings)
    return [result.table().to_rows() for result in (study.rank(), study.neighbours("mouse"), study.neighbours("the"))]


def list_index_entries():
    return [entry for entry in Cache().list_entries() if entry.kind == "windows"]


@pytest.mark.parametrize("settings", [{}, {"unit": "author"}, {"min_count": 1}, {"phrases": True}, {"min_count": 35}])
def test_results_equal_those_of_a_scan(table_path, settings, monkeypatch):
    monkeypatch.setattr("lexshift.core.embeddings.occurrence_vectors.MAX_SAMPLE_SIZE_PER_CORPUS", 60)
    with monkeypatch.context() as patch:
        patch.setattr(OccurrenceEncoder, "_scan_samples", None)
        actual = compute_results(table_path, FIRST_SPLIT, **settings)
    assert len(list_index_entries()) > 5
    Cache().clear()
    monkeypatch.setattr(window_index, "MIN_INDEXED_TOKENS", np.inf)
    assert compute_results(table_path, FIRST_SPLIT, **settings) == actual
    assert not list_index_entries()


def test_second_split_groups_no_windows_and_equals_a_first(table_path, monkeypatch):
    monkeypatch.setattr(window_index, "MAX_SAMPLED_OCCURRENCES", 300)
    expected = compute_results(table_path, SECOND_SPLIT)
    Cache().clear()
    compute_results(table_path, FIRST_SPLIT)
    monkeypatch.setattr(CooccurrenceCounter, "group_windows", None)
    assert compute_results(table_path, SECOND_SPLIT) == expected


def test_sampled_stop_word_is_complete_when_it_is_ranked(table_path, monkeypatch):
    expected = Study(table_path, bins=FIRST_SPLIT, words=["the", "mouse"]).rank().table().to_rows()
    Cache().clear()
    monkeypatch.setattr(window_index, "MAX_SAMPLED_OCCURRENCES", 300)
    Study(table_path, bins=FIRST_SPLIT).rank()
    assert Study(table_path, bins=FIRST_SPLIT, words=["the", "mouse"]).rank().table().to_rows() == expected


def test_index_with_an_evicted_bucket_is_rebuilt(table_path):
    expected = compute_results(table_path, SECOND_SPLIT)
    Cache().clear()
    compute_results(table_path, FIRST_SPLIT)
    entry_count = len(list_index_entries())
    shutil.rmtree(max(list_index_entries(), key=lambda entry: entry.size_bytes).directory)
    assert compute_results(table_path, SECOND_SPLIT) == expected
    assert len(list_index_entries()) == entry_count


def test_results_are_the_same_without_a_cache(table_path, monkeypatch):
    expected = compute_results(table_path, FIRST_SPLIT)
    Cache().clear()
    monkeypatch.setenv("LEXSHIFT_CACHE_GB", "0")
    assert compute_results(table_path, FIRST_SPLIT) == expected


def test_splits_share_a_basis_although_they_keep_different_duplicates(table_path, monkeypatch):
    copied_text = " ".join(generate_lines(lines=4, seed=7))
    with open(table_path, "a") as table:
        table.write(f"1901,0,{copied_text}\n1902,0,{copied_text}\n")
    studies = [Study(table_path, bins=bins) for bins in (FIRST_SPLIT, SECOND_SPLIT)]
    first_size, second_size = (sum(size.tokens for size in study.sizes()) for study in studies)
    assert second_size - first_size == len(copied_text.split())
    expected = compute_results(table_path, SECOND_SPLIT)
    Cache().clear()
    compute_results(table_path, FIRST_SPLIT)
    monkeypatch.setattr(svd_basis, "_fit_basis", None)
    assert compute_results(table_path, SECOND_SPLIT) == expected


def test_basis_has_the_words_of_both_editions_of_a_text():
    texts = [" ".join(generate_lines(lines=8, seed=seed)) for seed in range(60)]
    rows = [f"{edition},{text} {suffix}" for edition, suffix in (("a", "olde"), ("b", "newe")) for text in texts]
    study = Study(write_lines("editions.csv", ["edition,text", *rows]), by="edition")
    basis = study._context.models.get_basis(study._context.catalog.corpora)
    assert (basis.get_rows(["olde", "newe"]) < len(basis)).all()


def test_splits_of_a_very_large_text_share_a_basis(table_path, monkeypatch):
    monkeypatch.setattr("lexshift.data.corpus.tokens.MAX_SAMPLE_TOKENS", 20_000)
    expected = compute_results(table_path, SECOND_SPLIT)
    Cache().clear()
    compute_results(table_path, FIRST_SPLIT)
    monkeypatch.setattr(svd_basis, "_fit_basis", None)
    assert compute_results(table_path, SECOND_SPLIT) == expected
    assert not list_index_entries()
