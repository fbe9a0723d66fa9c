"""Detects text in which most lines follow a template that no preset reads. Such text is rejected."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import filterfalse, islice

from lexshift.data.base.line_pattern import DATE, TIME

MIN_LINES = 5
MIN_PROPORTION = 0.6
MAX_PREFIX_LENGTH = 120
_CLOCK = r"\d\d:\d\d:\d\d"
_TEMPLATES = (  # a description, a regular expression, and a --line-pattern to start from
    ("are time stamps", rf"[\[(]?(?:{DATE}|(?:{DATE}(?:T|,?\s))?{TIME})[\])]?$", r"{date}\n{text}"),
    (
        "start with a date",
        rf"[\[(]?(?:{DATE}|\d{{10,13}}\b|(?:19|20)\d\d(?:[01]\d[0-3]\d\b|\s?[-–:|;]\s))",
        "{date} {text}",
    ),
    ("start with a time", rf"[\[(]?{TIME}", "{time} {text}"),
    (
        "have a time stamp",
        rf".{{0,60}}(?:{_CLOCK}|[\[(](?:{DATE}|{TIME})|\d{{4}}-\d\d-\d\d)",
        "{speaker} {date} {text}",
    ),
    ("start with a tag", r"__label__|\[[^\[\]]{1,40}\]:?\s|<[^<>]{1,60}>|%[A-Z0-9]\s|\w{1,20}=\S", "{tag} {text}"),
    ("start with a tag", r"[A-Z][A-Z0-9]{1,3} {0,3}- ", "{tag} - {text}"),
    (
        "start with an identifier",
        r"(?:[A-Za-z]{1,12}[-_.:]?\d{2,}[\w.:-]*|\w{1,12} \d+:\d+)\s(?![A-Za-z]+\d)|\d+[,;][^\d\s]",
        "{id} {text}",
    ),
    ("start with a label", r"[\w/-]{1,30}(?: [\w.-]{1,20})?: \S", "{label}: {text}"),
)
# A tab after a paragraph number or a bullet is typography.
match_list_marker = re.compile(r"(?:\(?\w{1,4}(?:\.\d{1,3})*\s?[.)]|\W{1,2})\s*\t").match
_COLUMN_SEPARATORS = {"\t": "tabs", "|": "|", "+++$+++": "+++$+++", "::": "::"}
_find_structure = re.compile(r"[\d:=<\[_%-]").search
_PROSE_BYTES = bytes(set(range(256)) - set(b"0123456789\n:=<[_%-"))


@dataclass(frozen=True)
class Template:
    """A line structure that was detected, with the examples for its error message."""

    description: str
    """Completes "most lines ..."."""
    example_line: str
    example_pattern: str
    is_tabular: bool = False


@cache
def _compile_templates() -> list[tuple[str, Callable[[str], object], str]]:
    return [(description, re.compile(regex).match, pattern) for description, regex, pattern in _TEMPLATES]


def detect_template(lines: Sequence[str]) -> Template | None:
    """Return the template that most of the sample `lines` follow."""
    minimum_count = max(MIN_LINES, MIN_PROPORTION * len(lines))
    text = "\n".join(lines)
    for separator, name in _COLUMN_SEPARATORS.items():
        is_frequent = separator[0] in text and text.count(separator) >= minimum_count  # `in` is far faster
        if is_frequent and (row := _find_table_row(lines, separator, minimum_count)):
            pattern = "{label}" + separator.replace("\t", r"\t") + "{text}"
            return Template(f"have columns separated by {name}", row, pattern, separator in "\t|")
    heads = "\n".join([line[: MAX_PREFIX_LENGTH // 2] for line in lines]).encode(errors="replace")
    if 2 * len(heads.translate(None, _PROSE_BYTES).split()) < minimum_count:
        return None  # the fast path for prose
    prefixes = [line[:MAX_PREFIX_LENGTH] for line in lines if _find_structure(line, 0, MAX_PREFIX_LENGTH // 2)]
    if 2 * len(prefixes) < minimum_count:
        return None
    for index, (description, match, pattern) in enumerate(_compile_templates()):
        # A time stamp on a line of its own accounts for the following line too.
        required_count = minimum_count if index else max(MIN_LINES, minimum_count / 2)
        if _has_enough_matches(match, prefixes, math.ceil(required_count)):
            return Template(description, next(filter(match, prefixes)), pattern)
    return None


def _has_enough_matches(match: Callable[[str], object], lines: Sequence[str], required_count: int) -> bool:
    """Return whether `required_count` of `lines` match. The search stops once too many have failed."""
    allowed_failures = len(lines) - required_count
    return allowed_failures >= 0 and next(islice(filterfalse(match, lines), allowed_failures, None), None) is None


def _find_table_row(lines: Sequence[str], separator: str, minimum_count: float) -> str | None:
    rows = [line for line in lines if separator in line and not match_list_marker(line)]
    if separator == "|":  # word|TAG has one in every token
        rows = [row for row in rows if " " not in row or not all(separator in token for token in row.split())]
    for separator_count, row_count in Counter(row.count(separator) for row in rows).most_common(1):
        if row_count >= minimum_count:
            return next(row for row in rows if row.count(separator) == separator_count)
    return None
