"""Normalisation of words, column names and typed word lists, and other small operations on strings."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

MISSING_VALUE_MARKERS = ("", "na", "nan", "nat", "nd", "null", "none", "unknown")
UNSPACED_SCRIPT_PATTERN = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
    "\u3005\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003134f]"
)
"""The scripts that put no spaces between words: Thai, Lao, Burmese, Khmer, Japanese and Chinese."""
OPTIONAL_MARKS = (
    "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
    "\u0610-\u061a\u0640\u064b-\u0652\u0656-\u065e\u0670\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed\u08f0-\u08f3]"
)
"""Hebrew points and cantillation; Arabic vowel marks, Quranic signs and tatweel. Hamza and madda belong to a letter."""
PERSIAN_LETTERS = {"\u0643": "\u06a9", "\u064a": "\u06cc", "\u0649": "\u06cc"}
ARABIC_LETTERS = {"\u06a9": "\u0643", "\u06cc": "\u064a"}
"""Kaf and yeh, which Arabic and Persian keyboards encode differently."""
_substitute_optional_marks = re.compile(OPTIONAL_MARKS).sub


def normalize_case(word: str) -> str:
    """Return `word` in lower case and NFC, with straight apostrophes and without `OPTIONAL_MARKS`."""
    if word.isascii():
        return word.lower()
    return remove_optional_marks(unicodedata.normalize("NFC", word)).lower().replace("’", "'")


def remove_optional_marks(word: str) -> str:
    """Return `word` without `OPTIONAL_MARKS`."""
    return _substitute_optional_marks("", word)


def get_letter_variants(word: str) -> list[str]:
    """Return `word` as it is, and with the Arabic and the Persian kaf and yeh."""
    if word.isascii():
        return [word]
    return [word, *(word.translate(str.maketrans(letters)) for letters in (ARABIC_LETTERS, PERSIAN_LETTERS))]


def clean_word_list(words: Iterable[str]) -> list[str]:
    """Return `words` in order, stripped of surrounding space, and without empty strings or duplicates."""
    return list(dict.fromkeys(filter(None, (word.strip().strip("\ufeff\u200b") for word in words))))


def parse_word_list(text: str) -> list[str]:
    """Split `text` at commas, semicolons and newlines or, if it has none, at spaces."""
    return clean_word_list(re.split(r"[,;\n]", text) if re.search(r"[,;\n]", text) else text.split())


def collapse_whitespace(text: str) -> str:
    """Return `text` without outer white space, and with one space for each inner run of it."""
    if text.isprintable() and "  " not in text:  # the only printable white space is U+0020
        return text.strip()
    return " ".join(text.split())


def normalize_name(name: str) -> str:
    """Return the letters and digits of a column or field name, in lower case. "News ID" then matches "news_id"."""
    return name.lower() if name.isascii() and name.isalnum() else re.sub(r"[\W_]+", "", name.lower())


def is_missing(cell: str) -> bool:
    """Return whether `cell` is empty or marks a missing value, as "N/A" does."""
    return normalize_name(cell) in MISSING_VALUE_MARKERS


def get_natural_sort_key(name: object) -> list[str | int]:
    """Return a sort key that compares runs of digits as numbers, so that 2 precedes 10."""
    parts: list[Any] = re.split(r"([0-9]{1,18})", str(name))
    parts[1::2] = map(int, parts[1::2])
    return parts


def deduplicate_names(names: Iterable[str], template: str = "{} ({})", key: Callable[[str], str] = str) -> list[str]:
    """Return `names` with each repetition numbered by `template.format(name, number)`. Names are compared by `key`."""
    counts: Counter[str] = Counter()
    unique_names = []
    for name in names:
        counts[key(name)] += 1
        unique_names.append(name if counts[key(name)] == 1 else template.format(name, counts[key(name)]))
    return unique_names


def find_common_prefix(texts: Sequence[str]) -> str:
    """Return the longest prefix that all `texts` share."""
    prefix, last_text = min(texts, default=""), max(texts, default="")  # all the others sort between these two
    while not last_text.startswith(prefix):
        prefix = prefix[:-1]
    return prefix
