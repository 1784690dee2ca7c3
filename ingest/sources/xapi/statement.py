"""The parts of an xAPI statement."""

import re
from dataclasses import dataclass

from studylens.ingest.files.clicks.click import share
from studylens.ingest.files.json_records import Json, number, part, word

_DURATION = re.compile(r"P(?:([\d.]+)D)?(?:T(?:([\d.]+)H)?(?:([\d.]+)M)?(?:([\d.]+)S)?)?")


@dataclass(frozen=True, slots=True)
class StatementObject:
    """What a statement is about, or one of the things that its context places it in."""

    id: str
    type: str
    """The last word of its type's address, which is all that the many profiles agree on."""
    name: str | None


def last_word(address: object) -> str:
    return re.split(r"[/#]", word(address).rstrip("/"))[-1].lower()


def is_statement(values: Json) -> bool:
    return bool(part(values, "actor") and part(values, "verb") and part(values, "object"))


def statements_in(values: Json) -> list[Json]:
    """Record stores wrap a statement in their own record when they export it, or several in a result."""
    if isinstance(listed := values.get("statements"), list):
        return [part(statement) for statement in listed]
    return [part(values, "statement") or part(values, "_source") or values]


def person(agent: Json) -> str:
    if agent.get("objectType") == "Group":
        return ""
    mailbox = word(agent.get("mbox")).lower().removeprefix("mailto:")
    return word(part(agent, "account").get("name")) or mailbox or word(agent.get("mbox_sha1sum") or agent.get("openid"))


def statement_object(values: Json) -> StatementObject:
    definition = part(values, "definition")
    names = part(definition, "name")
    name = word(next(iter(names.values()), None)) if names else word(definition.get("name"))
    kind = last_word(definition.get("type")) or ("cmi.interaction" if "interactionType" in definition else "")
    return StatementObject(word(values.get("id")), kind, name or None)


def around(statement: Json, relation: str) -> list[StatementObject]:
    """The parents or groupings, which may be one activity or a list."""
    found = part(statement, "context", "contextActivities").get(relation)
    return [
        statement_object(values)
        for values in map(part, found if isinstance(found, list) else [found])
        if values.get("id")
    ]


def extensions(statement: Json) -> Json:
    """Those of the result and the context, by the last word of their address."""
    found = part(statement, "context", "extensions") | part(statement, "result", "extensions")
    return {last_word(address): value for address, value in found.items()}


def score(statement: Json) -> float | None:
    """Raw scores come first: some producers scale from -1, and others from 0."""
    result = part(statement, "result")
    given = part(result, "score")
    raw = share(number(given.get("raw")), number(given.get("max")), number(given.get("min")))
    return share(number(given.get("scaled")), 1) if raw is None else raw


def success(statement: Json) -> bool | None:
    given = part(statement, "result").get("success")
    return given if isinstance(given, bool) else None


def duration(statement: Json) -> float | None:
    match = _DURATION.fullmatch(word(part(statement, "result").get("duration")))
    if not (match and any(match.groups())):
        return None
    return sum((number(amount) or 0) * unit for amount, unit in zip(match.groups(), (86_400, 3600, 60, 1), strict=True))
