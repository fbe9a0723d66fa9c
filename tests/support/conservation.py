"""The check that a reader accounts for every word: each is document text, a field, or a listed omission."""

import random
import re
from unittest.mock import patch

from lexshift.core import Study
from lexshift.data.formats.read_log import ReadLog

FILLER_WORDS = ["the", "of", "and", "was", "in", "river", "market", "winter", "school", "letter", "garden", "town"]
MARKER_PATTERN = re.compile(r"zq[a-z]+", re.IGNORECASE)


class MarkerText:
    """Generates phrases that each contain one unique marker word."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.markers = []

    def make_marker(self):
        """Return a new marker word, and append it to `markers`."""
        self.markers.append("zq" + "".join(chr(ord("a") + int(digit)) for digit in str(len(self.markers))))
        return self.markers[-1]

    def make_phrase(self, word_count=None):
        """Return `word_count` words, or 6 to 14 by default, of which one is a new marker."""
        words = self.rng.choices(FILLER_WORDS, k=(word_count or self.rng.randint(6, 14)) - 1)
        words.insert(self.rng.randint(0, len(words)), self.make_marker())
        return " ".join(words)


def locate_markers(path, **settings):
    """Read `path`, and return the markers under "text" (in order, with repeats), "fields" and "omitted"."""
    omitted = []
    original_omit = ReadLog.omit

    def record_omission(log, reason, text):
        omitted.append(text if isinstance(text, str) else " ".join(text.drop_nulls()))
        original_omit(log, reason, text)

    with patch.object(ReadLog, "omit", record_omission):
        (corpus,) = Study(path, keep_duplicates=True, **settings)._context.catalog.corpora
    store = corpus.store
    contents = {
        "text": [corpus.words[index] for index in corpus.tokens.ids[:].tolist()],
        "fields": [value for name in store.field_names for value in [name, *store.get_field(name).drop_nulls()]],
        "omitted": omitted,
    }
    return {name: MARKER_PATTERN.findall(" ".join(texts).lower()) for name, texts in contents.items()}


def assert_conserved(path, generator, text_markers=(), **settings):
    """Assert that no marker of `generator` is lost or counted twice, and that `text_markers` are document text."""
    locations = locate_markers(path, **settings)
    assert set(generator.markers) - {marker for markers in locations.values() for marker in markers} == set()
    assert len(locations["text"]) == len(set(locations["text"]))
    assert set(text_markers) - set(locations["text"]) == set()
    return locations
