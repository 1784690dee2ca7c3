"""What a course.toml says, and which folders it speaks for."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from studylens.ingest.batch import ReadOptions
from studylens.ingest.course.kinds import KINDS, kind_named
from studylens.ingest.files.dates import Calendar
from studylens.ingest.files.file import File
from studylens.ingest.files.reader import Folder
from studylens.ingest.zones import known_zone

NAME = "course.toml"


def _moment(value: Any) -> Any:
    if isinstance(value, date):
        return value
    try:
        return (date if len(value) <= 10 else datetime).fromisoformat(value)
    except (TypeError, ValueError):
        raise ValueError(f"{value!r} is not a date such as 2026-09-14 or 2026-09-14T18:00:00") from None


Moment = Annotated[datetime | date, BeforeValidator(_moment)]
Words = Annotated[list[str], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


class _Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, str_strip_whitespace=True
    )

    @model_validator(mode="before")
    @classmethod
    def _any_spelling(cls, values: Any) -> Any:
        if isinstance(values, dict):
            return {key.lower().replace("-", "_"): value for key, value in values.items()}
        return values


class ActivitySettings(_Section):
    id: str | None = None
    title: str | None = None
    module: str | None = None
    kinds: Words | None = None
    topic: int | str | None = None
    order: float | None = None
    deadline: Moment | None = None
    weight: float | None = Field(default=None, ge=0)
    max: float | None = Field(default=None, gt=0)
    marked: Moment | None = None

    @field_validator("kinds")
    @classmethod
    def _known_kinds(cls, words: list[str]) -> list[str | None]:
        if unknown := [word for word in words if not kind_named(word)]:
            raise ValueError(f"{unknown[0]!r} is none of {', '.join(KINDS)}")
        return list(map(kind_named, words))

    @model_validator(mode="after")
    def _is_named(self) -> "ActivitySettings":
        if not (self.id or self.title):
            raise ValueError("needs an id or a title")
        return self


class CourseSettings(_Section):
    id: str | None = Field(default=None, min_length=1)
    name: str | None = None
    start: Moment | None = None
    end: Moment | None = None
    year: int | None = Field(default=None, ge=1990, le=2200)
    timezone: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    pass_mark: float | None = None
    grade_max: float | None = Field(default=None, gt=0)
    grade_column: str | None = None
    staff: Words = []
    students: Words = []
    activity: list[ActivitySettings] = []

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        return known_zone(name)

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> "CourseSettings":
        if self.start and self.end and self.end.toordinal() < self.start.toordinal():
            raise ValueError("end comes before start")
        if self.pass_mark and self.grade_max and self.pass_mark > self.grade_max:
            raise ValueError("pass_mark is above grade_max")
        return self

    def zone(self, options: ReadOptions) -> str:
        return self.timezone or options.timezone

    def calendar(self, options: ReadOptions, language: str = "en") -> Calendar:
        start = self.start and date.fromordinal(self.start.toordinal())
        return Calendar(self.zone(options), language, self.date_order, self.year or options.year, start)

    def unix(self, moment: date | None, options: ReadOptions, hour: time = time(23, 59, 59)) -> float | None:
        """A day alone stands for `hour` on that day."""
        if moment is None:
            return None
        moment = moment if isinstance(moment, datetime) else datetime.combine(moment, hour)
        return moment.replace(tzinfo=moment.tzinfo or ZoneInfo(self.zone(options))).timestamp()


@dataclass(eq=False)
class CourseFile:
    file: File | None = None
    settings: CourseSettings | None = None

    def renamed(self, courses: Iterable[str]) -> dict[str, str]:
        """The id that this file gives to the one course below it. Among several, its id only picks one."""
        found = set(courses)
        return {found.pop(): self.settings.id} if self.settings and self.settings.id and len(found) == 1 else {}


def course_file(folder: Folder) -> CourseFile:
    """That of this folder, else of the nearest one around it; an empty one if there is none."""
    for around in folder.lineage():
        held = around.state(CourseFile)
        if held.file is None:
            held.file = next((file for path, file in around.below.items() if path.lower() == NAME), None)
            held.settings = _parse(held.file) if held.file else None
        if held.file:
            break
    return held


def settings_of(folder: Folder) -> CourseSettings:
    return course_file(folder).settings or CourseSettings()


def _parse(file: File) -> CourseSettings:
    values = file.toml()
    if isinstance(values.get("course"), dict):
        values = values.pop("course") | values
    try:
        return CourseSettings.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"][:3])
        cause = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            known = (ActivitySettings if len(problem["loc"]) > 1 else CourseSettings).model_fields
            cause = f"there is no such key; the keys here are {', '.join(known)}"
        raise file.error(f"{place}: {cause}" if place else cause) from None
