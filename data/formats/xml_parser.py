"""Streaming XML parsing, with entity expansion, an event stream and XInclude resolution.

No DTD or external entity is ever loaded: named entity references are replaced before parsing. An XInclude may name only
a file in or below the directory of the including file.
"""

import codecs
import itertools
import posixpath
import re
from collections import deque
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from lexshift.data.base.errors import InputError
from lexshift.data.base.files import InputFile
from lexshift.data.base.progress import Progress, ignore_progress
from lexshift.data.formats.read_log import ReadLog
from lexshift.data.formats.records import NoTextError

BLOCK_BYTES = 1 << 20
Element = Any  # lxml has no type information

_MISCELLANY = rb"(?:\s++|<\?.*?\?>|<!--.*?-->)*+"
_LITERAL = rb""""[^"]*+"|'[^']*+'"""
_INTERNAL_SUBSET = rb"""\[(?:<!--.*?-->|<\?.*?\?>|%s|[^\]"'])*+\]""" % _LITERAL
_DOCTYPE = rb"""<!(?i:DOCTYPE)(?:%s|%s|[^>\["'])*+>""" % (_LITERAL, _INTERNAL_SUBSET)
_match_prolog = re.compile(
    rb"%s(?P<doctype>%s)?%s<(?:[^\s/>:!]+:)?(?P<root>[^\s/>:!{}]+)" % (_MISCELLANY, _DOCTYPE, _MISCELLANY), re.DOTALL
).match

MAX_ENTITY_BYTES = 400
MAX_PENDING_BYTES = 16 << 20
CDATA_START, CDATA_END = b"<![CDATA[", b"]]>"
_ENTITY_REFERENCE = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos);)([A-Za-z_][\w.-]{0,63});")
_ENTITY_DECLARATION = re.compile(
    rb"""<!--.*?-->|<!ENTITY\s+([\w.-]+)\s+(?:"([^"]*)"|'([^']*)'|(SYSTEM|PUBLIC))""", re.DOTALL
)
_CDATA_SECTION = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))", re.DOTALL)

START, END, TEXT, SUBTREE = range(4)
Event = tuple[int, str, Any]
"""The kind, the element's local name, and the element or, for TEXT, a string."""

XINCLUDE_NAMESPACE = "http://www.w3.org/2001/XInclude"
INCLUDE_TAG = f"{{{XINCLUDE_NAMESPACE}}}include"
_ENCODED_NAMESPACES = XINCLUDE_NAMESPACE.encode(), XINCLUDE_NAMESPACE.encode("utf-16-le")[:-1]


def parse_incrementally(file: InputFile, progress: Progress, log: ReadLog | None = None) -> Iterator[Element]:
    """Yield the growing root element after each block of `file`, and once more after the end of input.

    Between yields the caller may change or remove any element that has a following sibling. The last child of an open
    element, and its tail, still belong to the parser. `log` receives the entities that are not expanded.
    """
    from lxml import etree

    blocks = file.iter_blocks(progress, BLOCK_BYTES)
    first_block = next(blocks, b"")
    encoding = None
    if first_block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        # Entities are replaced in bytes, which needs an ASCII-compatible encoding.
        blocks = (text.encode() for text in codecs.iterdecode(_prepend(first_block, blocks), "utf-16", "replace"))
        first_block, encoding = next(blocks, b""), "utf-8"
    elif first_block.startswith(codecs.BOM_UTF8):
        first_block, encoding = first_block.removeprefix(codecs.BOM_UTF8), "utf-8"
    first_block = first_block.lstrip()
    if not (prolog := _match_prolog(first_block)):
        raise _make_syntax_error(file, 1, "no root element")
    if doctype := prolog["doctype"] or b"":
        start, end = prolog.span("doctype")
        first_block = first_block[:start] + b"\n" * doctype.count(b"\n") + first_block[end:]
    parser = _create_parser(prolog["root"], encoding)
    root = None
    try:
        for block in EntityTable(doctype, log or ReadLog()).expand_references(_prepend(first_block, blocks)):
            parser.feed(block)
            for _, element in parser.read_events():
                root = element if root is None else root
            if root is not None:
                yield root
        root = parser.close()
    except etree.XMLSyntaxError as error:
        raise _make_syntax_error(file, error.lineno, error.msg) from None
    yield root


def parse_xml(file: InputFile, log: ReadLog | None = None) -> Element:
    """Return the root of the complete tree."""
    return deque(parse_incrementally(file, ignore_progress, log), maxlen=1)[0]


def _prepend(first_block: bytes, blocks: Iterable[bytes]) -> Iterator[bytes]:
    return itertools.chain([first_block], blocks)


def _create_parser(root_name: bytes, encoding: str | None) -> Any:
    from lxml import etree

    class EmptyResolver(etree.Resolver):  # type: ignore[misc]
        def resolve(self, url: str, public_id: str, context: object) -> object:
            """Return an empty document for every external reference."""
            return self.resolve_string("", context)

    parser = etree.XMLPullParser(
        events=("start",),
        tag="{*}" + root_name.decode() if root_name.isascii() else None,  # an event for every element is slow
        encoding=encoding,
        resolve_entities="internal",
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    parser.resolvers.add(EmptyResolver())  # collect_ids=False makes libxml2 load external DTDs despite load_dtd=False
    return parser


def _make_syntax_error(file: InputFile, line: int, cause: str) -> NoTextError:
    cause = re.sub(r", line \d+, column \d+$", "", cause).strip()
    return NoTextError(
        f"{file}, line {line}: the XML is not well-formed, or is nested too deeply ({cause}). "
        "Correct that line, or download the file again."
    )


def get_local_name(element: Element) -> str:
    """Return the tag of `element` without its namespace."""
    tag: str = element.tag
    return tag if tag[0] != "{" else tag.rpartition("}")[2]


def get_attributes(element: Element) -> dict[str, str]:
    """Return the attributes by local name."""
    return {name.rpartition("}")[2]: value for name, value in element.items()}


def get_text(element: Element) -> str:
    """Return the concatenated text of `element` and its descendants, without its tail."""
    if not len(element):
        return element.text or ""
    from lxml import etree

    return str(etree.tostring(element, method="text", encoding="unicode", with_tail=False))


def get_normalized_text(element: Element | None) -> str:
    """Return the text of `element` on one line, with a space at every tag."""
    return "" if element is None else " ".join(" ".join(element.itertext()).split())


class EntityTable:
    """Expands HTML's named characters and the internal entities of `doctype`.

    Other references are removed, with a warning in `log`.
    """

    def __init__(self, doctype: bytes, log: ReadLog) -> None:
        self.log = log
        self.values: dict[bytes, bytes | None] = {}
        for name, double_quoted, single_quoted, external in _ENTITY_DECLARATION.findall(doctype):
            if name:
                self.values.setdefault(name, None if external else double_quoted or single_quoted)
        self.replacements: dict[bytes, bytes] = {}
        self.depth = 0

    def expand_references(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Yield `blocks` with the references outside CDATA sections replaced."""
        pending, is_in_cdata = b"", False
        for block in blocks:
            pending += block
            # No reference or CDATA delimiter continues after ">".
            end = pending.rfind(b">") + 1 if len(pending) < MAX_PENDING_BYTES else len(pending)
            opening = CDATA_START if is_in_cdata else b""
            parts, pending = _CDATA_SECTION.split(opening + pending[:end]), pending[end:]
            is_in_cdata = len(parts) > 1 and not parts[-2].endswith(CDATA_END)
            parts[::2] = [_ENTITY_REFERENCE.sub(self._get_replacement, part) for part in parts[::2]]
            yield b"".join(parts)[len(opening) :]
        yield pending

    def _get_replacement(self, reference: re.Match[bytes]) -> bytes:
        name = reference[1]
        if name not in self.replacements:
            self.replacements[name] = b""  # ends a cycle of references
            self.replacements[name] = self._expand_entity(name)
        return self.replacements[name]

    def _expand_entity(self, name: bytes) -> bytes:
        from html.entities import html5

        if name not in self.values and (characters := html5.get(f"{name.decode()};")):
            return b"".join(b"&#%d;" % ord(character) for character in characters)
        if (value := self.values.get(name)) is None or self.depth > 10:
            self.log.warn(f"The entity &{name.decode()}; is external or undeclared, and was not expanded.")
            return b""
        self.depth += 1
        text = _ENTITY_REFERENCE.sub(self._get_replacement, re.sub(rb"<[^<>]*>", b"", value))
        self.depth -= 1
        if len(text) > MAX_ENTITY_BYTES:
            self.log.omit(f"entities of over {MAX_ENTITY_BYTES} bytes", text.decode(errors="replace"))
            return b""
        # The reference may be in an attribute value, and must not change line numbers.
        return b" ".join(text.split(b"\n")).replace(b'"', b"&#34;").replace(b"'", b"&#39;")


def iterate_events(roots: Iterable[Element], atomic_names: Container[str]) -> Iterator[Event]:
    """Yield the events of the tree that `parse_incrementally` grows, and remove each element after its events.

    An element named in `atomic_names` has one SUBTREE event, when it is complete. At START only attributes are valid.
    """
    started: list[Element] = []
    root = None
    for root in roots:
        yield from _drain_element(root, 0, started, atomic_names, is_complete=False)
    if root is not None:
        yield from _drain_element(root, 0, started, atomic_names, is_complete=True)


def list_content_events(element: Element, atomic_names: Container[str]) -> list[Event]:
    """Return the events between the start and the end of the complete `element`."""
    events: list[Event] = [(TEXT, "", element.text)] if element.text else []
    _append_events(element, atomic_names, events)
    return events


def _append_events(siblings: Iterable[Element], atomic_names: Container[str], events: list[Event]) -> None:
    for element in siblings:
        name = element.tag.rpartition("}")[2]
        if name in atomic_names:
            events.append((SUBTREE, name, element))
        else:
            events.append((START, name, element))
            if text := element.text:
                events.append((TEXT, "", text))
            _append_events(element, atomic_names, events)
            events.append((END, name, element))
        if tail := element.tail:
            events.append((TEXT, "", tail))


def _drain_element(
    element: Element, depth: int, started: list[Element], atomic_names: Container[str], *, is_complete: bool
) -> Iterator[Event]:
    """Yield the events of `element` that are final. `started` holds the elements that have had START but not END."""
    name = element.tag.rpartition("}")[2]
    if len(started) == depth:
        if name in atomic_names:
            if is_complete:
                yield SUBTREE, name, element
            return
        if not (is_complete or len(element)):  # its text may continue
            return
        started.append(element)
        yield START, name, element
        if element.text:
            yield TEXT, "", element.text
    children = list(element)
    complete_count = len(children) if is_complete else len(children) - 1
    first_unstarted = 0
    if complete_count and len(started) > depth + 1:
        yield from _drain_element(children[0], depth + 1, started, atomic_names, is_complete=True)
        if children[0].tail:
            yield TEXT, "", children[0].tail
        first_unstarted = 1
    events: list[Event] = []
    _append_events(children[first_unstarted:complete_count], atomic_names, events)
    yield from events
    del events, children  # lxml frees a removed subtree at once only if nothing refers to it
    del element[:complete_count]
    if is_complete:
        started.pop()
        yield END, name, element
    else:
        yield from _drain_element(element[0], depth + 1, started, atomic_names, is_complete=False)


def list_includes(file: InputFile) -> list[str]:
    """Return the `href` of each include in `file`. Syntax errors are left for the file's reader to report."""
    references: dict[str, None] = {}
    with suppress(InputError):
        if any(name in block for block in file.iter_blocks(to_line_end=True) for name in _ENCODED_NAMESPACES):
            for element in parse_incrementally(file, ignore_progress):
                references |= dict.fromkeys(include.get("href", "") for include in element.iter(INCLUDE_TAG))
                while len(element):
                    del element[:-1]
                    element = element[0]
    return list(references)


def resolve_include(file: InputFile, href: str) -> InputFile | None:
    """Return the file that `href` in `file` names, or None if it is missing or outside the directory of `file`."""
    relative_path = posixpath.normpath(unquote(href).replace("\\", "/"))
    if ":" in relative_path or relative_path.split("/")[0] in ("", ".", "..") or file.contents is not None:
        return None
    if file.archive:
        member = posixpath.join(posixpath.dirname(file.member), relative_path)
        return InputFile(file.path, file.archive, member) if member in file.archive.NameToInfo else None
    path = file.path.parent / relative_path
    with suppress(OSError, ValueError):
        if path.is_file() and path.resolve().is_relative_to(file.path.parent.resolve()):
            return InputFile(path)
    return None
