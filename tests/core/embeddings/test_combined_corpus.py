"""The concatenation of corpora under one vocabulary."""

from collections import Counter

import polars as pl
import pytest
from support.samples import generate_lines

from lexshift.core import Study


@pytest.mark.parametrize("is_one_source", [True, False])
def test_vocabulary_and_text_equal_those_of_the_compared_lines(is_one_source):
    lines = {"a": generate_lines(False, 200), "b": generate_lines(True, 300, seed=1), "c": ["words outside the pair"]}
    table = pl.DataFrame({"side": list(lines), "text": list(lines.values())}).explode("text")
    settings = {"keep_duplicates": True, "pair": ("a", "b")}
    study = Study(table, by="side", **settings) if is_one_source else Study(lines, **settings)
    combined_corpus = study._context.models.get_combined_sample(study.pair)[0]
    expected_tokens = " ".join([*lines["a"], *lines["b"]]).lower().replace(".", "").split()
    expected_counts = sorted(Counter(expected_tokens).items(), key=lambda item: (-item[1], item[0]))
    assert list(zip(combined_corpus.vocabulary, combined_corpus.counts, strict=True)) == expected_counts
    assert combined_corpus.vocabulary.take(combined_corpus.tokens.ids) == expected_tokens
