"""Conversion of XML elements to tree nodes."""

import re

from lexshift.data.base.normalization import collapse_whitespace
from lexshift.data.formats.read_log import ReadLog
from lexshift.data.formats.tree.layout import TreeLayout
from lexshift.data.formats.tree.nodes import XmlNode
from lexshift.data.formats.xml_parser import Element, get_attributes, get_local_name, get_normalized_text, get_text

INLINE_NAMES = {
    *("i", "b", "u", "em", "strong", "span", "a", "hi", "sup", "sub", "font", "italic", "bold", "sc", "underline"),
    *("fixed-case", "tex-math"),
}
TOKEN_NAMES = {"w", "c", "pc", "mw", "tok", "token"}
PARAGRAPH_NAMES = {"p", "para", "paragraph", "s", "seg", "l", "br", *TOKEN_NAMES, *INLINE_NAMES}
SPEAKER_NAMES = {"speaker", "redner", "orateur"}
MAX_PARTS_IN_VALUE = 3  # as in <author><first/><last/></author>, which is also one field
_is_markup_attribute = re.compile(
    r"(?i)id|n|class|classe|klasse|style|rend|lang|space|align|href|label|.*type|.*category"
).fullmatch


def get_field_attributes(element: Element) -> dict[str, str]:
    """Return the attributes of `element` that are data, excluding markup such as ids and styles."""
    if get_local_name(element) in TOKEN_NAMES:
        return {}
    return {name: value for name, value in get_attributes(element).items() if not _is_markup_attribute(name)}


class XmlConverter:
    """Converts the elements of one file to nodes under `layout`."""

    def __init__(self, layout: TreeLayout, log: ReadLog) -> None:
        self.layout, self._log = layout, log
        self.text_names, self._record_names = set(layout.text_columns.names), set(layout.record_lists)
        self._text_tags = [f"{{*}}{name}" for name in self.text_names.difference(layout.text_attributes)]

    def convert_element(self, element: Element) -> XmlNode:
        """Return the node of a complete `element`, with its child records."""
        builder = NodeBuilder(self, element, is_streamed=False)
        children = [record for child in element for record in builder.add_child(child)]
        builder.add_text(element.text)
        if children := children + builder.finish():
            builder.node[""] = children
        return builder.node

    def convert_text_element(self, element: Element) -> XmlNode:
        """Return a record whose text is the content of `element`, and whose fields are its attributes."""
        node = XmlNode(get_local_name(element), element.sourceline)
        node.update(get_attributes(element) | {node.name: self.extract_text(element)})
        return node

    def leads_to_text(self, element: Element, name: str = "") -> bool:
        """Return whether `element` is a known record container, or has a text element or attribute in its subtree.

        `name` is its local name, if the caller has it.
        """
        if self.layout.text_attributes and any(not self.text_names.isdisjoint(node.keys()) for node in element.iter()):
            return True
        if (name or get_local_name(element)) in self._record_names:
            return True
        if not (children := element[:]):
            return False
        if not any(map(len, children)):  # a typical field, for which a search of its descendants is slow to set up
            return not self.text_names.isdisjoint(map(get_local_name, children))
        return bool(self._text_tags) and next(element.iter(self._text_tags), None) is not None

    def extract_text(self, element: Element) -> str:
        """Return the text of `element` with a space at each block-level tag. This modifies its descendants."""
        for descendant in element.iterdescendants():
            self.omit_attributes(descendant)
            if get_local_name(descendant) not in INLINE_NAMES:
                descendant.text = " " + (descendant.text or "")
                descendant.tail = " " + (descendant.tail or "")
        return collapse_whitespace(get_text(element))

    def omit_attributes(self, element: Element) -> None:
        """Log the attribute values that have several words. A one-word value is markup."""
        for value in element.values():
            if " " in value:
                self._log.omit("attributes of elements inside the text", value)


class NodeBuilder:
    """Builds an element's node incrementally, classifying each child as text, a field or a child record."""

    def __init__(self, converter: XmlConverter, element: Element, is_streamed: bool) -> None:
        self._converter, self._is_streamed = converter, is_streamed
        self.node = XmlNode(get_local_name(element), element.sourceline)
        self.node.update(get_attributes(element))
        self._preceding_cells: dict[str, str] = {}
        self._are_preceding_cells_used = False
        self._text_tags: dict[str, str] = {}
        self._pending: list[XmlNode] = []
        """The last record, which the siblings after it may still describe."""

    def add_child(self, child: Element) -> list[XmlNode]:
        """Add the complete element `child`, and return the child records that are now final."""
        converter, name = self._converter, get_local_name(child)
        if (tail := child.tail) and not tail.isspace():
            self.add_text(tail)
        if name in converter.text_names:
            if self._is_separate_record(child, name):
                return self._add_record(converter.convert_text_element(child))
            self._add_text_element(child, name)
        elif converter.leads_to_text(child, name):
            return self._add_record(converter.convert_element(child))
        elif name in converter.layout.preceding_siblings:
            return self._add_preceding_sibling(child)
        else:
            is_following = self._pending and name in converter.layout.following_siblings
            _add_fields(self._pending[0] if is_following else self.node, child)
        return []

    def skip_record(self, child: Element) -> None:
        """Act as `add_child` does for an element that leads to text, but without converting it."""
        self.add_text(child.tail)
        self._add_record(XmlNode(get_local_name(child), child.sourceline))

    def add_text(self, text: str | None) -> None:
        """Add `text` from between the child elements, as a field named after the element."""
        if text and not text.isspace():
            _add_cell(self.node, self.node.name, " ".join(text.split()), " ")

    def finish(self) -> list[XmlNode]:
        """Return the child records that `add_child` has not yet returned."""
        if self._preceding_cells and not self._are_preceding_cells_used:
            if not self._pending:
                self.node.update(self._preceding_cells | self.node)
                return []
            return [*self._add_record(XmlNode(self.node.name, self.node.line_number)), *self._pending]
        return self._pending

    def _is_separate_record(self, child: Element, name: str) -> bool:
        """Return True for repeated siblings such as speeches. Paragraphs, or a title and a body, are one record."""
        if self._is_streamed or self._preceding_cells:
            return True
        if name in PARAGRAPH_NAMES:
            return bool(get_field_attributes(child))
        return any(next(child.itersiblings(child.tag, preceding=back), None) is not None for back in (True, False))

    def _add_text_element(self, child: Element, name: str) -> None:
        if self._text_tags.setdefault(name, child.tag) != child.tag:  # as excerpt:encoded is beside content:encoded
            _add_cell(self.node, f"{child.prefix}.{name}", get_normalized_text(child))
            return
        if (
            len(child)
            and get_local_name(child[0]) in SPEAKER_NAMES
            and len(child[0])
            and not (child.text or "").strip()
        ):
            _add_fields(self.node, child[0])  # the paragraph is a speaker's label
            child.remove(speaker := child[0])
            _add_cell(self.node, get_local_name(speaker), f"{speaker.tail or ''} {get_normalized_text(child)}".strip())
            return
        if name not in self.node:
            self.node.line_number = child.sourceline
        _add_cell(self.node, name, self._converter.extract_text(child), "\n")
        if name in PARAGRAPH_NAMES:
            self._converter.omit_attributes(child)
        else:
            for key, value in get_attributes(child).items():
                _add_cell(self.node, f"{name}.{key}" if key in self.node else key, value)

    def _add_record(self, record: XmlNode) -> list[XmlNode]:
        for name, value in self._preceding_cells.items():
            record[f"{self.node.name}.{name}" if name in record else name] = value
        self._are_preceding_cells_used = True
        complete, self._pending = self._pending, [record]
        return complete

    def _add_preceding_sibling(self, child: Element) -> list[XmlNode]:
        """Store the fields of `child` for the following records. Unused earlier values become a blank record."""
        cells: dict[str, str] = {}
        _add_fields(cells, child)
        is_unused = not self._are_preceding_cells_used and not self._preceding_cells.keys().isdisjoint(cells)
        complete = self._add_record(XmlNode(self.node.name, child.sourceline)) if is_unused else []
        if self._are_preceding_cells_used and not self._preceding_cells.keys().isdisjoint(cells):
            self._preceding_cells = {}
        self._preceding_cells |= cells
        self._are_preceding_cells_used = False
        return complete


def _add_fields(cells: dict[str, str], element: Element, prefix: str = "") -> str:
    """Add the values in `element`, and return its text. A nested value is named with its parent: `PubDate.Year`."""
    name = get_local_name(element)
    attributes = element.items()
    for key, value in attributes:
        _add_cell(cells, f"{name}.{key.rpartition('}')[2]}", value)
    if not len(element):
        text = collapse_whitespace(element.text or "")
        _add_cell(cells, prefix + name, text or (attributes[0][1] if len(attributes) == 1 else ""))
        return text
    children = element[:]
    if has_direct_text(element, children):
        _add_cell(cells, prefix + name, text := collapse_whitespace(get_text(element)))
        for descendant in element.iterdescendants():
            for key, value in descendant.items():
                _add_cell(cells, f"{get_local_name(descendant)}.{key.rpartition('}')[2]}", value)
        return text
    texts = [_add_fields(cells, child, f"{name}.") for child in children]
    if len(children) <= MAX_PARTS_IN_VALUE and not any(map(len, children)):
        _add_cell(cells, name, " ".join(filter(None, texts)))
    return ""


def has_direct_text(element: Element, children: list[Element] | None = None) -> bool:
    """Return whether `element` has non-blank text outside its `children`, which the caller may already have."""
    if (text := element.text) and not text.isspace():
        return True
    for child in children or element:  # noqa: SIM110 - this loop is twice as fast as `any`
        if (tail := child.tail) and not tail.isspace():
            return True
    return False


def _add_cell(cells: dict[str, str], name: str, value: str, separator: str = "; ") -> None:
    if value:
        cells[name] = cells[name] + separator + value if cells.get(name) else value
