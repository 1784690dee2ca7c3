"""The LOM records in one XML file: a lone record, a harvest or a package's manifest."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, cast
from urllib.parse import unquote

from lxml import etree
from lxml.etree import _Element as Element

from studylens.ingest.files import limits
from studylens.ingest.files.file import File
from studylens.ingest.sources.lom.record import Record, Scope, is_record, name, parse_record

_PREFIX = r"(?:[\w.-]+:)?"
_ROOT = re.compile(rf"<{_PREFIX}([A-Za-z][\w.-]*)")
_RECORD_START = re.compile(rf"<{_PREFIX}(?:lom|obaa)[\s>]", re.IGNORECASE)
_RECORD_END = re.compile(rf"</{_PREFIX}(?:lom|obaa)\s*>", re.IGNORECASE)
_OLD_RECORD = re.compile(rf"<{_PREFIX}(?:metametadata|educational)[\s>]", re.IGNORECASE)
_SCOPES = {
    "manifest": Scope.WHOLE,
    "organization": Scope.ORGANIZATION,
    "learning-design": Scope.ORGANIZATION,
    "file": Scope.FILE,
}
_BASE = "{http://www.w3.org/XML/1998/namespace}base"


@dataclass
class Document:
    is_manifest: bool = False
    records: list[Record] = field(default_factory=list)
    pointers: dict[str, Scope] = field(default_factory=dict)
    """Paths of the files in which a manifest keeps its records."""
    contents: set[str] = field(default_factory=set)
    """Paths of the other files that a manifest lists."""
    titles: list[str] = field(default_factory=list)
    """What a manifest calls its package, apart from any record."""
    withdrawn: int = 0
    faults: list[tuple[int, str]] = field(default_factory=list)
    """Line and cause, for each record that is lost."""
    damage: tuple[int, str] | None = None
    """A fault that cost none of the records in the file."""


def _root(file: File) -> str:
    text = re.sub(r"<!--.*?(-->|\Z)", "", file.head_text, flags=re.DOTALL).lstrip("\ufeff \t\r\n")
    root = _ROOT.search(text) if text.startswith("<") else None
    return root[1].lower() if root else ""


def is_manifest(file: File) -> bool:
    return _root(file) == "manifest" and (
        file.basename == "imsmanifest.xml" or bool(re.search("imscp|imscc|adlcp|<organizations", file.head_text))
    )


def holds_records(file: File) -> bool:
    root = _root(file)
    if root in ("", "html", "schema", "stylesheet"):
        return False
    return root in ("lom", "oai-pmh") or bool(
        _RECORD_START.search(file.head_text) or _OLD_RECORD.search(file.head_text)
    )


def read_document(file: File) -> Document:
    document = Document(is_manifest(file))
    try:
        with file.open() as stream:
            _collect(file, iter(lambda: stream.read(2**16), b""), document)
    except etree.XMLSyntaxError as error:
        _salvage(file, document, (error.lineno or 1, _cause(error)))
    return document


def _elements(file: File, chunks: Iterable[bytes]) -> Iterator[Element]:
    """Each element once it is complete. No entity is expanded and nothing is fetched."""
    parser = etree.XMLPullParser(
        ("start", "end"), resolve_entities=False, no_network=True, load_dtd=False, remove_comments=True
    )
    depth = 0
    for number, chunk in enumerate(chunks):
        fault = None
        try:
            parser.feed(chunk if number else chunk.lstrip())  # XML allows no blank line before its declaration
        except etree.XMLSyntaxError as error:
            fault = error
        for event, element in cast("Iterable[tuple[str, Any]]", parser.read_events()):
            depth += 1 if event == "start" else -1
            if depth > limits.NESTING:
                raise file.error(f"is nested deeper than the limit of {limits.NESTING} elements", element.sourceline)
            if event == "end":
                yield element
        if fault:
            raise fault
        # With entities off, lxml stops at an unknown one such as &nbsp; but raises nothing.
        for entry in parser.feed_error_log.filter_from_fatals():
            raise etree.XMLSyntaxError(entry.message, entry.type, entry.line, entry.column)  # type: ignore[call-arg]
    parser.close()


def _limited(file: File, chunks: Iterable[bytes], document: Document) -> Iterator[bytes]:
    """A harvest may be any size, since each record is let go once read. What lies between two is held."""
    held, records = 0, 0
    for chunk in chunks:
        held = len(chunk) + (held if records == len(document.records) + document.withdrawn else 0)
        records = len(document.records) + document.withdrawn
        if held > limits.DOCUMENT_BYTES:
            raise file.error(f"has a record or manifest larger than the limit of {limits.spelt(limits.DOCUMENT_BYTES)}")
        yield chunk


def _collect(file: File, chunks: Iterable[bytes], document: Document) -> None:
    for element in _elements(file, _limited(file, chunks, document)):
        tag, parent = name(element), element.getparent()
        around = "" if parent is None else name(parent)
        if is_record(element):
            document.records.append(parse_record(element, _scope(element)))
            element.clear()
        elif tag == "header" and element.get("status") == "deleted":
            document.withdrawn += 1
        elif tag == "record" and parent is not None and not document.is_manifest:
            element.clear()
            parent.remove(element)
        elif tag == "location" and around == "metadata" and (element.text or "").strip():
            document.pointers.setdefault(_path(element, element.text or ""), _scope(element))
        elif tag in ("file", "resource") and element.get("href"):
            document.contents.add(_path(element, element.get("href", "")))
        elif tag == "title" and _SCOPES.get(around) == Scope.ORGANIZATION and element.text:
            document.titles.append(element.text)


def _scope(element: Element) -> Scope:
    described = next((name(outer) for outer in element.iterancestors() if name(outer) != "metadata"), "manifest")
    return _SCOPES.get(described, Scope.PART)


def _path(element: Element, reference: str) -> str:
    bases = [outer.get(_BASE, "") for outer in (element, *element.iterancestors())]
    return posixpath.normpath(unquote(posixpath.join(*reversed(bases), reference.strip()).replace("\\", "/")))


def _cause(error: etree.XMLSyntaxError) -> str:
    return re.sub(r" line \d+|,( line \d+,)? column \d+.*", "", error.msg.splitlines()[0]).rstrip(",")


def _salvage(file: File, document: Document, fault: tuple[int, str]) -> None:
    """XML parsers stop at the first fault, so the records after it are cut out and parsed one by one."""
    with file.text() as stream:
        text = stream.read(limits.DOCUMENT_BYTES)
        if stream.read(1):
            raise file.error(f"is not well-formed XML: {fault[1]}", fault[0])
    starts = [match.start() for match in _RECORD_START.finditer(text)]
    found, line, counted = Document(), 1, 0
    for start, limit in zip(starts, [*starts[1:], len(text)], strict=False):
        line, counted = line + text.count("\n", counted, start), start
        end = _RECORD_END.search(text, start, limit)
        piece = text[start : end.end() if end else limit]
        prefixes = set(re.findall(r"[<\s]([A-Za-z][\w.-]*):\w", piece)) - {"xml", "xmlns"}
        declared = "".join(f' xmlns:{prefix}="urn:any"' for prefix in prefixes)
        one = Document()
        try:
            _collect(file, [f"<metadata{declared}>{piece}</metadata>".encode()], one)
            found.records += one.records
        except etree.XMLSyntaxError as error:
            found.faults.append((line + (error.lineno or 1) - 1, _cause(error) if end else "it is cut short"))
    scopes = {record.fingerprint: record for record in document.records}
    document.records = [scopes.get(record.fingerprint, record) for record in found.records]
    document.faults = found.faults or ([] if found.records else [fault])
    document.damage = None if document.faults else fault
