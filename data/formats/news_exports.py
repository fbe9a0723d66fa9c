"""Exports from newspaper databases: LexisNexis, ProQuest and Factiva.

They come as text, HTML, RTF or Word files, so `prose.read_prose` detects them in decoded text. An article is a
document.
"""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from lexshift.data.base.normalization import normalize_name
from lexshift.data.formats.read_log import ReadLog
from lexshift.data.formats.records import Record

FIELD_NAMES = ("paper", "date", "author", "title", "section")
MAX_LABEL_LENGTH = 40
OUTSIDE_ARTICLES = "export's cover pages and separators"
UNREAD_LINES = "export's copyright lines, index terms and other metadata"

_DOCUMENT_NUMBER = r"(?:\d+ of \d+ DOCUMENTS?|Dokument \d+ von \d+|Document \d+ (?:de|sur) \d+|\d+ de \d+ DOCUMENTO?S)"
_match_document_number = re.compile(rf"\s*(?:FOCUS - )?{_DOCUMENT_NUMBER}\s*").fullmatch
_NEXIS_END_MARKERS = ("End of Document", "Ende des Dokuments", "Fin du document", "Fin del documento")
_match_classic_label = re.compile(r"[A-ZÄÖÜÉ][A-ZÄÖÜÉ -]{3,24}: ").match
_match_date = re.compile(r"(?=.{6,70}$).*\b(1[89]|20)\d\d\b").match
_LENGTH_LABELS = ("LENGTH:", "LÄNGE:", "LONGUEUR:")
_match_nexis_trailer = re.compile(
    r"(LOAD-DATE|LANGUAGE|PUBLICATION-TYPE|GRAPHIC|SUBJECT|URL|UPDATE|SPRACHE|DATE-CHARGEMENT|LANGUE|Load-Date):"
    r"|(Classification|Klassifizierung|Graphic|Notes)$|\s{8,}Copyright "
).match

_match_rule = re.compile(r"_{20,}").fullmatch
_match_proquest_trailer = re.compile(
    r"(Subject|Business indexing term|Location|People|Company / organization|Identifier / keyword|Classification|URL"
    r"|Title|Publication title|Publication year|Publication date|Pages|Credit|CREDIT|CAPTION|Caption):"
).match
_FULL_TEXT = "Full text:"

FACTIVA_FIELD_CODES = {"paper": "SN", "date": "PD", "author": "BY", "title": "HD", "section": "SE"}
_ACCESSION = r"(?:AN\s+)?(?:Document|Dokument|Documento) [A-Za-z0-9]{6,}[12]\d{7}[a-z0-9]{8,10}"
_match_accession = re.compile(rf"\s*{_ACCESSION}\s*").fullmatch
_match_factiva_code = re.compile(
    r"(SE|HD|BY|CR|WC|PD|ET|SN|SC|NGC|GC|ED|PG|VOL|LA|CY|LP|TD|CT|RF|ART|CO|IN|NS|RE|IPC|IPD|PUB|AN|CLM)(?:$|\s{2,}|\t)(.*)"
).fullmatch
_match_word_count = re.compile(r"[\d,. ]+ (words|mots|Wörter|palabras|parole|palavras)").fullmatch
_find_word_count = re.compile(r" (?:words|mots|Wörter|palabras|parole|palavras) *\n").search
_find_copyright = re.compile(r"(?i)copyright|\(c\)|©|all rights").search


@dataclass(frozen=True)
class Article:
    """One article of an export. `fields` uses the keys in `FIELD_NAMES`."""

    line_number: int
    lines: Sequence[str]
    """All of the article's lines, from `line_number` on, without field codes."""
    body: Sequence[str]
    """The elements of `lines` that are the article's text."""
    fields: Mapping[str, str]


@dataclass(frozen=True)
class ExportFormat:
    """One database's layout. `matches_format` takes the start of the text, and `parse_articles` all its lines."""

    name: str
    matches_format: Callable[[str], bool]
    parse_articles: Callable[[Sequence[str]], Iterator[Article]]


def build_records(articles: Iterable[Article], lines: Sequence[str], log: ReadLog) -> Iterator[Record]:
    """Yield each article with its headline, and log what else the file's `lines` hold."""
    end_index = 0
    for article in articles:
        log.omit(OUTSIDE_ARTICLES, "\n".join(lines[end_index : article.line_number - 1]))
        end_index = article.line_number - 1 + len(article.lines)
        fields = {name: article.fields.get(name, "").strip() for name in FIELD_NAMES}
        log.omit(UNREAD_LINES, "\n".join(_find_unread_lines(article, list(filter(None, fields.values())))))
        text = "\n".join(filter(None, map(str.strip, [fields["title"], *article.body])))
        yield Record(article.line_number, text, fields)
    log.omit(OUTSIDE_ARTICLES, "\n".join(lines[end_index:]))


def _find_unread_lines(article: Article, field_values: list[str]) -> Iterator[str]:
    for line in (Counter(map(str.strip, article.lines)) - Counter(map(str.strip, article.body))).elements():
        labelled_value = line.partition(":")[2].strip()
        if labelled_value not in field_values and not any(f" {line} " in f" {value} " for value in field_values):
            yield line


def split_at_boundaries(lines: Sequence[str], is_boundary: Callable[[str], object]) -> Iterator[tuple[int, list[str]]]:
    """Yield each run of lines between boundary lines, with the number of its first line."""
    boundaries = [index for index, line in enumerate(lines) if is_boundary(line)]
    for before, after in itertools.pairwise([-1, *boundaries, len(lines)]):
        yield before + 2, list(lines[before + 1 : after])


def strip_lines(lines: Iterable[str]) -> list[str]:
    """Return the non-blank lines, stripped."""
    return list(filter(None, map(str.strip, lines)))


def parse_labels(lines: Iterable[str]) -> dict[str, str]:
    """Map each normalized label to its first value, for lines such as "Byline: A. Writer"."""
    parts = [line.strip().partition(":") for line in lines]
    return {
        normalize_name(label): value.strip()
        for label, colon, value in reversed(parts)
        if colon and len(label) < MAX_LABEL_LENGTH
    }


def _matches_nexis(prefix: str) -> bool:
    has_body_heading = "\nBody" in prefix and re.search(r"\nBody\s*\n", prefix)
    if has_body_heading and any(marker in prefix for marker in ("Length:", *_NEXIS_END_MARKERS)):
        return True
    header = prefix[:10_000]
    return any(label in header for label in _LENGTH_LABELS) and any(map(_match_document_number, header.split("\n")))


def _parse_nexis_articles(lines: Sequence[str]) -> Iterator[Article]:
    """Yield the articles of Nexis Uni, which ends each with a marker, or of the classic layout, which numbers them."""
    if any(line.strip() in _NEXIS_END_MARKERS for line in lines):
        sections = split_at_boundaries(lines, lambda line: line.strip() in _NEXIS_END_MARKERS)
        return (
            _parse_nexis_uni_article(line_number, section) for line_number, section in sections if "Body" in section
        )
    sections = itertools.islice(split_at_boundaries(lines, _match_document_number), 1, None)
    return itertools.starmap(_parse_classic_nexis_article, sections)


def _parse_nexis_uni_article(line_number: int, lines: list[str]) -> Article:
    body_index = lines.index("Body")
    header = strip_lines(lines[:body_index])
    # The first article follows a cover page, so the header is read backwards from its copyright line.
    end = max((index for index, line in enumerate(header) if line.startswith(("Copyright", "©"))), default=len(header))
    date_indices = [index for index in range(end) if _match_date(header[index]) and ": " not in header[index]]
    title, paper, date = ["", "", "", *header[: date_indices[-1] + 1 if date_indices else 0]][-3:]
    fields = {"paper": paper, "date": date, "title": title, **_get_labelled_fields(header[end:] or header)}
    return Article(line_number, lines, _remove_nexis_trailer(lines[body_index + 1 :]), fields)


def _parse_classic_nexis_article(line_number: int, lines: list[str]) -> Article:
    paragraphs = [
        list(group) for has_text, group in itertools.groupby(lines, lambda line: bool(line.strip())) if has_text
    ]
    if len(paragraphs) == 1:  # from HTML, where each line is a paragraph
        paragraphs = [[line] for line in paragraphs[0]]
    date_index = next(
        (index for index, group in enumerate(paragraphs[:4]) if index and _match_date(group[0].strip())), 0
    )
    paper, date = (paragraphs[date_index - 1][0], paragraphs[date_index][0]) if date_index else ("", "")
    paragraphs = paragraphs[date_index + 1 if date_index else 0 :]
    has_length = [any(line.startswith(_LENGTH_LABELS) for line in group) for group in paragraphs[:12]]
    body_index = has_length.index(True) + 1 if any(has_length) else 0
    header_labels = ("DATELINE:", "HIGHLIGHT:", "BYLINE:", "SECTION:")
    while body_index < len(paragraphs) and paragraphs[body_index][0].startswith(header_labels):
        body_index += 1
    header = paragraphs[:body_index]
    title = " ".join(line.strip() for group in header if not _match_classic_label(group[0]) for line in group)
    labelled_fields = _get_labelled_fields([line for group in header for line in group])
    body = _remove_nexis_trailer([line for group in paragraphs[body_index:] for line in group])
    return Article(line_number, lines, body, {"paper": paper, "date": date, "title": title, **labelled_fields})


def _get_labelled_fields(header: list[str]) -> dict[str, str]:
    labels = parse_labels(header)
    author = labels.get("byline") or labels.get("autor") or labels.get("auteur", "")
    return {"author": author, "section": labels.get("section", "")}


def _remove_nexis_trailer(lines: list[str]) -> list[str]:
    return list(itertools.takewhile(lambda line: not _match_nexis_trailer(line), lines))


def _matches_proquest(prefix: str) -> bool:
    return "ProQuest document" in prefix[:20_000] and "Publication " in prefix


def _parse_proquest_articles(lines: Sequence[str]) -> Iterator[Article]:
    """Yield ProQuest's articles, each of which has a title, labelled lines and the full text."""
    is_boundary = _match_rule if any(map(_match_rule, lines)) else re.compile("Database:").match
    for line_number, section in split_at_boundaries(lines, is_boundary):
        content = [line for line in strip_lines(section) if not re.fullmatch(r"Document \d+ of \d+", line)]
        body_index = next((index for index, line in enumerate(content) if line.startswith(_FULL_TEXT)), len(content))
        remaining_lines = [
            line.removeprefix(_FULL_TEXT) for line in content[body_index:] if line != f"{_FULL_TEXT} Not available."
        ]
        body = list(itertools.takewhile(lambda line: not _match_proquest_trailer(line), remaining_lines))
        labels = parse_labels(content[:body_index] + remaining_lines[len(body) :])
        if "publicationtitle" in labels:
            fields = {
                "paper": labels["publicationtitle"].partition(";")[0],
                "date": labels.get("publicationdate") or labels.get("publicationyear", ""),
                "author": labels.get("author", ""),
                "title": labels.get("title") or content[0],
                "section": labels.get("section", ""),
            }
            yield Article(line_number, [line.strip().removeprefix(_FULL_TEXT) for line in section], body, fields)


def _matches_factiva(prefix: str) -> bool:
    has_word_count = ("Document" in prefix or "Dokument" in prefix) and _find_word_count(prefix, 0, 5000)
    return bool(has_word_count) and any(map(_match_accession, prefix.split("\n")))


def _parse_factiva_articles(lines: Sequence[str]) -> Iterator[Article]:
    """Yield Factiva's articles, with or without field codes. Each ends with its accession number."""
    for line_number, article_lines in list(split_at_boundaries(lines, _match_accession))[:-1]:
        codes = {match[1] for line in article_lines if (match := _match_factiva_code(line.strip()))}
        parse_article = _parse_coded_factiva_article if {"PD", "SN"} <= codes else _parse_uncoded_factiva_article
        yield parse_article(line_number, article_lines)


def _parse_coded_factiva_article(line_number: int, article_lines: list[str]) -> Article:
    values_by_code: defaultdict[str, list[str]] = defaultdict(list)
    code, values = "", []
    for line in map(str.strip, article_lines):
        if match := _match_factiva_code(line):
            code, line = match.groups()
        values.append(line)
        values_by_code[code].append(line)
    fields = {name: " ".join(strip_lines(values_by_code[code])) for name, code in FACTIVA_FIELD_CODES.items()}
    return Article(line_number, values, values_by_code["LP"] + values_by_code["TD"], fields)


def _parse_uncoded_factiva_article(line_number: int, article_lines: list[str]) -> Article:
    """Parse by position: headline, byline, word count, date, optional time, paper, other metadata, copyright, body."""
    lines = strip_lines(article_lines)
    count_index = next((index for index, line in enumerate(lines) if _match_word_count(line)), None)
    if count_index is None:
        return Article(line_number, article_lines, lines, {})
    following_lines = [
        line for line in lines[count_index + 1 : count_index + 4] if not re.fullmatch(r"\d\d?:\d\d.{0,8}", line)
    ]
    date, paper = [*following_lines, "", ""][:2]
    header_indices = range(count_index, min(count_index + 14, len(lines)))
    body_index = next((index + 1 for index in header_indices if _find_copyright(lines[index])), count_index + 3)
    preceding_lines = lines[max(0, count_index - 3) : count_index]
    has_byline = len(preceding_lines) > 1 and (
        preceding_lines[-1].startswith("By ") or len(preceding_lines[-1]) < min(40, len(preceding_lines[-2]))
    )
    title, author = ["", *preceding_lines][-2:] if has_byline else ("".join(preceding_lines[-1:]), "")
    fields = {"paper": paper, "date": date, "title": title, "author": author.removeprefix("By ")}
    return Article(line_number, article_lines, lines[body_index:], fields)


EXPORT_FORMATS = (
    ExportFormat("Nexis", _matches_nexis, _parse_nexis_articles),
    ExportFormat("ProQuest", _matches_proquest, _parse_proquest_articles),
    ExportFormat("Factiva", _matches_factiva, _parse_factiva_articles),
)
