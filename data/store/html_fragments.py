"""Removing HTML from text that is only partly HTML.

An HTML parser takes `a<b` for the start of a tag and discards what follows, so only well-formed tags are removed.
"""

import html
import re
from collections.abc import Callable
from html.entities import html5

EMBEDDED_CODE, FOOTNOTE_MARKS = "scripts and style sheets", "footnote marks"
ENTITY_PATTERN = r"&(?:amp;#|#)?[a-zA-Z0-9]{1,10};"
_BLOCK_ELEMENTS = (
    "article|aside|blockquote|body|br|caption|center|dd|div|dl|dt|figcaption|figure|footer|h[1-6]|header|hr|html|li"
    "|ol|option|p|pre|section|table|tbody|td|th|thead|title|tr|ul|jats:(?:p|sec|title)"
)
_INLINE_ELEMENTS = "a|b|i|u|em|span|strong|font|sub|sup|inf|small|code|script|style|jats:[a-z]+"
TAG_PATTERN = rf"</(?i:{_BLOCK_ELEMENTS}|{_INLINE_ELEMENTS})>|<(?i:br ?/?|p|hr ?/?)>|<(?i:img|a|p|div) [a-z]+="
"""Evidence that a text contains HTML."""
_ATTRIBUTE = (
    r"""[\w:.-]++\s*+=\s*+(?:"[^"]{0,100000}+"|'[^']{0,100000}+'|[^\s<>]++)"""
    r"|(?:allowfullscreen|async|autoplay|checked|controls|data-[\w-]++|defer|disabled|hidden|itemscope|loop|muted"
    r"|noshade|nowrap|selected)\b"
)
_find_markup = re.compile(
    r"<!--(?:(?!<!--).)*?-->|<!DOCTYPE[^<>]*+>|<\?xml[^<>]*+>"
    r"|<(?P<slash>/?)(?P<name>[a-z][\w:-]*+)"  # the first attribute separates a tag from "a<b and c>d"
    rf"(?P<attributes>(?:\s++(?:{_ATTRIBUTE})(?:[\s;,]*+(?:{_ATTRIBUTE}|[\w-]++))*+)?[\s;]*+/?)>",
    re.DOTALL | re.IGNORECASE | re.ASCII,
).finditer
_is_block = re.compile(_BLOCK_ELEMENTS).fullmatch
_is_known_element = re.compile(f"{_BLOCK_ELEMENTS}|em|font|img|span|strong|wbr").fullmatch
_BLOCK_BREAK = "\ue000"


def remove_tags(text: str, omit: Callable[[str, str], None]) -> str:
    """Return `text` without tags, with a line for each block. Removed words are passed to `omit(reason, words)`."""
    tags = list(_find_markup(text))
    last_closing = {tag["name"].lower(): tag.start() for tag in tags if tag["slash"]}
    parts: list[str] = []
    position, superscript_start, code_element = 0, None, None
    for tag in tags:
        name = (tag["name"] or "").lower()
        is_closed = last_closing.get(name, -1) >= tag.start()
        if code_element:
            if tag["slash"] and name == code_element:
                omit(EMBEDDED_CODE, text[position : tag.start()])
                position, code_element = tag.end(), None
            continue
        if name and not (is_closed or tag["attributes"].strip() or _is_known_element(name)):
            continue  # List<T>, <UNK>
        parts += [text[position : tag.start()], _BLOCK_BREAK if _is_block(name) else ""]
        position = tag.end()
        if name in ("script", "style") and is_closed and not tag["slash"]:
            code_element = name
            parts.append(" ")
        elif name == "sup" and not tag["slash"]:
            superscript_start = len(parts)
        elif name == "sup" and superscript_start is not None:
            if re.fullmatch(r"[\d\W]+", superscript := "".join(parts[superscript_start:])):  # unlike the st of 1st
                omit(FOOTNOTE_MARKS, superscript)
                parts[superscript_start:] = [" "]
            superscript_start = None
    if not parts:
        return text
    lines = (" ".join(block.split()) for block in ("".join(parts) + text[position:]).split(_BLOCK_BREAK))
    return "\n".join(filter(None, lines))


def decode_entities(text: str) -> str:
    """Decode complete character references only: `html.unescape` alone reads `&notes;` as `¬es;`."""

    def decode_entity(entity: re.Match[str]) -> str:
        reference = entity[0].replace("&amp;#", "&#")
        return html.unescape(reference) if reference[1] == "#" else html5.get(reference[1:], reference)

    return re.sub(ENTITY_PATTERN, decode_entity, text)
