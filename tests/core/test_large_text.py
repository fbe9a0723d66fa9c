"""Results for text that stays on disk or is sampled, and the limits that protect memory."""

import numpy as np
import pytest
from support.samples import TOPICS, generate_lines, write_lines

from lexshift.core import InputError, Study, model_store
from lexshift.core.concordance import search
from lexshift.core.embeddings import cooccurrence, external_group_by
from lexshift.data.base import resources
from lexshift.data.base.cache import Cache
from lexshift.data.corpus import corpus, tokens
from lexshift.data.store import batches, id_views


@pytest.fixture
def table_path():
    rows = [
        f"{year},{index % 7},{line}" for year in (1900, 1990) for index, line in enumerate(generate_lines(year > 1900))
    ]
    return write_lines("t.csv", ["year,author,text", *rows])


@pytest.fixture
def low_memory(monkeypatch):
    monkeypatch.setattr(resources, "get_available_memory", lambda: 50e6)


def compute_all_results(study):
    results = [
        study.contexts("mouse", 0, sort="typical"),
        study.contexts("the c*|dog", 0, sort="left"),
        study.using(control=True).rank(),
        study.keywords(),
        study.collocates("mouse"),
        study.new_words(),
        study.rank(across=True),
        study.timeline("mouse"),
        study.neighbours("mouse|the cat"),
        study.senses("mouse"),
    ]
    return [result.table().to_rows() for result in results], study.score("mouse|the cat")


@pytest.mark.parametrize(
    "settings", [{}, {"where": "author=1,2", "lemmas": True, "language": "en"}, {"within": "author"}]
)
def test_results_do_not_depend_on_memory_or_thread_count(table_path, settings, monkeypatch):
    monkeypatch.setattr(batches, "FIRST_SHARD_BYTES", 20_000)
    monkeypatch.setattr(tokens, "TOKEN_BATCH_SIZE", 9000)
    monkeypatch.setattr(external_group_by, "MIN_BUCKET_ROWS", 2000)
    monkeypatch.setenv("LEXSHIFT_THREADS", "1")
    expected = compute_all_results(Study(table_path, by="year", dimensions=8, **settings))
    Cache().clear()
    monkeypatch.setenv("LEXSHIFT_THREADS", "5")
    for module in (id_views, external_group_by):
        monkeypatch.setattr(module, "get_working_memory", lambda: 0)
    study = Study(table_path, by="year", dimensions=8, **settings)
    assert compute_all_results(study) == expected
    assert isinstance(study._context.catalog.corpora[0].token_ids, id_views.IdView)


@pytest.mark.parametrize("model", ["ppmi", "word2vec"])
def test_sampled_text_gives_results_close_to_the_full_text(table_path, model, monkeypatch):
    settings = {"by": "year", "dimensions": 8, "model": model, "epochs": 15, "control": True, "background": "none"}
    full_ranking = Study(table_path, **settings).rank()
    Cache().clear()
    monkeypatch.setattr(tokens, "MAX_SAMPLE_TOKENS", 15_000)
    monkeypatch.setattr(cooccurrence, "MAX_OCCURRENCES", 300)
    monkeypatch.setattr(id_views, "get_working_memory", lambda: 0)
    study = Study(table_path, **settings)
    ranking = study.rank()
    assert "ids" not in study._context.models.get_combined_sample(study.pair)[0].arrays
    assert ranking.words[0] == "mouse"
    assert ranking.significance_mask[0]
    assert sorted(ranking.words) == sorted(full_ranking.words)
    assert ranking.arrays.counts_a[0] == full_ranking.arrays.counts_a[0]
    assert set(study.neighbours("cat")["1900"]) <= {*TOPICS["animal"], "mouse"}
    assert study.timeline("mouse").table().to_rows()
    assert study.collocates("mouse|the cat")["1990"]


def test_default_comparison_trains_no_model(corpora, monkeypatch):
    monkeypatch.setattr(model_store, "train_embeddings", None)
    study = Study(*corpora)
    ranking = study.rank()
    assert ranking.words[0] == "mouse" and ranking.overlaps[0] < np.median(ranking.overlaps)
    assert study.score("mouse|the cat") > 1
    assert not study.phrase_behind("mouse")
    assert set(study.neighbours("mouse", resample=True)["1900"]) <= set(TOPICS["animal"])
    assert study.info().columns["dimensions"] == [100, 100]
    assert "projected onto a shared" in study.report()


def test_overlaps_of_trained_models_equal_those_of_overlap_method(corpora):
    study = Study(*corpora, background="none")
    ranking, overlap_ranking = study.rank(), study.using(method="overlap", control=False).rank()
    expected_overlaps = dict(zip(overlap_ranking.words, overlap_ranking.overlaps, strict=True))
    assert dict(zip(ranking.words, ranking.overlaps, strict=True)) == expected_overlaps


def test_overlaps_of_few_rows_equal_those_of_whole_ranking(corpora):
    ranking = Study(*corpora).rank()
    assert ranking.table([7, 0, 3]).columns["overlap"] == ranking.overlaps[[7, 0, 3]].tolist()


def test_narrow_filter_does_not_scan_the_store(table_path, monkeypatch):
    expected_rows = Study(table_path, where="author=1").contexts("mouse", 0).table().to_rows()
    token_count = sum(size.tokens for size in Study(table_path).sizes())
    monkeypatch.setattr(id_views, "get_working_memory", lambda: token_count * id_views.BYTES_PER_LOADED_ID / 2)
    monkeypatch.setattr(id_views.ConcatenatedView, "find_positions", None)
    assert Study(table_path, where="author=1").contexts("mouse", 0).table().to_rows() == expected_rows


def test_word_without_contexts_in_one_corpus_is_not_scored():
    paths = [
        write_lines(f"{index}.txt", generate_lines(seed=index) + [line] * 30)
        for index, line in enumerate(["cat hear dog", "hear"])
    ]
    assert "hear" not in Study(*paths).rank().words
    assert list(Study(*paths, words=["hear", "cat"]).rank().metadata.missing_words) == ["hear"]


@pytest.mark.parametrize("name", ["negative", "epochs", "shuffles", "window", "dimensions"])
def test_out_of_range_setting_is_rejected_before_reading(name):
    with pytest.raises(InputError, match=f"--{name} must be .+ from"):
        Study("no such file", **{name: 2_000_000_000})


@pytest.mark.parametrize(("name", "value"), [("dimensions", 2000), ("window", 100)])
def test_training_memory_error_names_the_responsible_option(name, value, low_memory):
    documents = np.random.default_rng(0).integers(3000, size=(6000, 20))
    path = write_lines("wide.txt", (" ".join(f"w{word_id}" for word_id in document) for document in documents))
    with pytest.raises(InputError, match=f"It would fit with --{name}"):
        Study(path, **{name: value}).space("wide")


def test_memory_for_testing_words_does_not_depend_on_shuffles(corpora, low_memory):
    assert Study(*corpora, control=True, shuffles=10_000).rank().effect("mouse").is_significant


@pytest.mark.parametrize("settings", [{}, {"where": "author=3"}, {"phrases": True}])
def test_concordance_of_very_frequent_word_starts_with_a_sample_and_is_complete(table_path, settings, monkeypatch):
    def get_concordance(top):
        return Study(table_path, by="year", **settings).contexts("the", top)

    expected = get_concordance(0)
    monkeypatch.setattr(corpus, "MIN_SAMPLED_WORD_COUNT", 10)
    monkeypatch.setattr(search, "MAX_SCORED_OCCURRENCES", 40)
    concordance = get_concordance(0)
    assert concordance.totals == expected.totals
    for label, lines in concordance.lines.items():
        assert sorted(line.token_span for line in lines) == sorted(line.token_span for line in expected.lines[label])
    monkeypatch.setattr(corpus.Corpus, "find_word_spans", None)  # the first lines need no full search
    assert get_concordance(3).lines == {label: lines[:3] for label, lines in concordance.lines.items()}
