"""XML as a tree that remembers where its tags are, so that a writer can splice the file's own bytes."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from xml.parsers import expat

from ..errors import UprightError
from .document import MAX_NESTING
from .text import Splice, require_text

MAX_XML_ELEMENTS = 2_000_000  # besides vertices and triangles; each takes about 500 bytes of memory
_LONGEST_RUN = 10_000  # rows whose numbers are read at once
_START_TAG = re.compile(rb"""<([^\s/>]+)(?:[^>"']|"[^"]*"|'[^']*')*+>""")
_ATTRIBUTE = re.compile(rb"""\s([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")


@dataclass(eq=False, slots=True)
class Element:
    """Tags and attributes go by their names without a prefix."""

    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    start: int = 0  # of its start tag
    end: int = 0  # where its end tag starts
    children: list[Element] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    numbers: array[float] = field(default_factory=lambda: array("d"))

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def all(self, *tags: str) -> list[Element]:
        return [child for child in self.children if child.tag in tags]

    def first(self, *tags: str) -> Element:
        """An empty element if there is none."""
        return next((child for child in self.children if child.tag in tags), Element(""))

    def walk(self) -> Iterator[Element]:
        """Itself and all below it."""
        found = [self]
        for element in found:
            yield element
            found += element.children


def parse_xml(data: bytes, rows: Mapping[str, tuple[str, ...]] | None = None) -> Element:
    """For the tags in `rows`, only these attributes are kept, in the `numbers` of the parent."""
    require_text(data[:4], "an XML")
    parser, rows = expat.ParserCreate(), rows or {}
    path, count, last_row = [Element("")], 0, -1

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal count, last_row
        tag = name.rpartition(":")[2]
        if len(path) > MAX_NESTING:
            raise UprightError(f"its XML is nested more than {MAX_NESTING} deep")
        if tag in rows:
            try:
                path[-1].numbers.extend([float(attributes[key]) for key in rows[tag]])
            except (KeyError, ValueError):
                wanted = f"the numbers {', '.join(rows[tag])}"
                raise UprightError(f"its <{tag}> in line {parser.CurrentLineNumber} lacks {wanted}") from None
            path.append(_ROW)
            last_row = parser.CurrentByteIndex
            return
        if (count := count + 1) > MAX_XML_ELEMENTS:
            raise UprightError(f"its XML has more than {MAX_XML_ELEMENTS:,} elements")
        prefixed = {key.rpartition(":")[2]: value for key, value in attributes.items() if ":" in key}
        element = Element(tag, prefixed | attributes, parser.CurrentByteIndex)
        if path[-1] is not _ROW:
            path[-1].children.append(element)
        path.append(element)

    def end(_: str) -> None:
        path.pop().end = parser.CurrentByteIndex

    def text(piece: str) -> None:
        if path[-1] is not _ROW and not (path[-1].numbers or path[-1].children):
            path[-1].pieces.append(piece)

    def entity(*_: object) -> None:
        raise UprightError("its XML declares entities, which are not supported")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = text, entity
    try:
        view, parsed = memoryview(data), 0
        for run in _plain_runs(data, rows):
            second = data.index(b">", run.start()) + 1
            parser.Parse(view[parsed:second])
            parsed = second
            # Its first row shows that the run is no comment. Calling back for each takes three times as long.
            if last_row == run.start() and (numbers := _quoted_numbers(data[second : run.end()])):
                path[-1].numbers.extend(numbers)
                parser.StartElementHandler = parser.EndElementHandler = None
                parser.Parse(view[second : run.end()])
                parser.StartElementHandler, parser.EndElementHandler, parsed = start, end, run.end()
        parser.Parse(view[parsed:], True)
    except UprightError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two for unknown encodings
        raise UprightError(f"is cut short or is not well-formed XML: {error}") from None
    return path[0].children[0] if path[0].children else Element("")


_ROW = Element("")  # stands for any element of `rows` while it is open


def _plain_runs(data: bytes, rows: Mapping[str, tuple[str, ...]]) -> Iterator[re.Match[bytes]]:
    """Rows that follow each other, each with just its wanted attributes, in their order."""
    runs = []
    for tag, keys in rows.items():
        row = f"<{tag}" + "".join(rf'\s++{key}="[-+.\deE]++"' for key in keys) + r"\s*+/>"
        runs.append(rf"{row}(?:\s*+{row}){{1,{_LONGEST_RUN}}}+")
    return re.finditer("|".join(runs).encode(), data) if runs else iter(())


def _quoted_numbers(text: bytes) -> array[float] | None:
    try:
        return array("d", map(float, text.split(b'"')[1::2]))
    except ValueError:
        return None


def start_tag(data: bytes, element: Element) -> re.Match[bytes]:
    """Its group 1 is the name, with any prefix."""
    match = _START_TAG.match(data, element.start)
    assert match
    return match


def with_attribute(data: bytes, element: Element, name: bytes, value: bytes) -> Splice:
    tag = start_tag(data, element)
    for attribute in _ATTRIBUTE.finditer(data, *tag.span()):
        if attribute[1] == name:
            return attribute.start(2) + 1, attribute.end(2) - 1, value
    return tag.end(1), tag.end(1), b' %s="%s"' % (name, value)
