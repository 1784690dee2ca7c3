"""A backup's XML files as streams of flat records."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from lxml import etree

from studylens.ingest.errors import InputError
from studylens.ingest.files import limits
from studylens.ingest.files.file import File

NULL = "$@NULL@$"


@dataclass
class Record:
    path: str
    """Its tag after its parent's: `posts/post`."""
    fields: dict[str, Any]
    """Its attributes, and the text of those children that have no children."""
    around: dict[str, str]
    """By tag: the id of each element that it lies in."""


def records(file: File | None, paths: Collection[str]) -> Iterator[Record]:
    """Inner records come before those around them. No entity is expanded and nothing is fetched."""
    if file is None:
        return
    depth = 0
    try:
        with file.open() as stream:
            # A post with a pasted picture is one very long text, which libxml2 refuses by default.
            parser = etree.iterparse(stream, ("start", "end"), resolve_entities=False, no_network=True, huge_tree=True)
            for event, element in parser:
                depth += 1 if event == "start" else -1
                if depth > limits.NESTING:
                    raise file.error(
                        f"is nested deeper than the limit of {limits.NESTING} elements", element.sourceline
                    )
                if event == "start":
                    continue
                parent = element.getparent()
                if (path := f"{'' if parent is None else parent.tag}/{element.tag}") in paths:
                    fields = {child.tag: None if child.text == NULL else child.text or "" for child in element}
                    around = {outer.tag: outer.get("id") for outer in element.iterancestors()}
                    yield Record(path, fields | dict(element.attrib), around)
                elif not len(element):
                    continue  # a field of the record around it
                element.clear(keep_tail=True)
                if parent is not None and (before := element.getprevious()) is not None and before.tag == element.tag:
                    parent.remove(before)
    except etree.XMLSyntaxError as error:
        raise malformed(file, error) from None


def malformed(file: File, error: etree.XMLSyntaxError) -> InputError:
    return file.error(f"is not well-formed XML, so the backup may be damaged: {error.msg}")


def first(file: File | None, path: str) -> dict[str, Any]:
    return next((record.fields for record in records(file, [path])), {})
