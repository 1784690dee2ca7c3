"""Settings: flags first, then `STUDYLENS_*` variables, then `studylens.toml`."""

import os
import tomllib
from datetime import date, time
from pathlib import Path
from typing import Any

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, InitSettingsSource, PydanticBaseSettingsSource, SettingsConfigDict

from studylens.ingest.batch import ReadOptions
from studylens.ingest.errors import InputError
from studylens.ingest.zones import known_zone


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="STUDYLENS_", env_ignore_empty=True, extra="forbid", frozen=True)

    workspace: Path = Field(Path("studylens-workspace"), description="Folder for the store, models and results")
    moodle: SecretStr | None = Field(None, description="URL of Moodle's database")
    replica: SecretStr | None = Field(None, description="URL of a read replica, used for all bulk reading")
    prefix: str = Field("mdl_", pattern=r"^\w*$", description="Moodle's table prefix")
    moodle_data: Path | None = Field(None, description="Moodle's data directory, to read LOM from its packages")
    private_messages: bool = Field(False, description="Count private messages between a course's members")
    timezone: str | None = Field(None, description="Zone of times in files, and of days; else Moodle's, or UTC")
    year: int | None = Field(None, ge=1990, le=2200, description="Year in which a log without years begins")
    pass_mark: float | None = Field(None, description="Lowest passing grade in a grade sheet, on the sheet's scale")
    pass_share: float = Field(0.5, gt=0, le=1, description="Share of the maximum that passes where Moodle sets none")
    grade_column: str | None = Field(None, description="The grade sheet's column with the final grade")
    as_of: date | None = Field(None, description="Use nothing after the end of this day")
    visit_gap: int = Field(30, ge=1, le=240, description="Minutes without an event that end a visit")
    retention_days: int | None = Field(None, ge=1, description="Days for which history and training rows are kept")
    seed: int = Field(0, ge=0, lt=2**31, description="Seed of every random choice")
    quick: bool = Field(False, description="Smaller model searches")
    train: bool = Field(True, description="Retrain models; if off, saved ones are used as they are")
    threads: int = Field(2, ge=1, description="Most threads to use")
    memory_mb: int = Field(1500, ge=800, description="Memory to stay within")
    dask: str | None = Field(None, description="Address of your Dask scheduler")
    at: time = Field(time(2, 30), description="Local time of the nightly run")

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        return name and known_zone(name)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, InitSettingsSource(settings_cls, _file_settings())

    def read_options(self) -> ReadOptions:
        return ReadOptions(
            timezone=self.timezone or "UTC",
            timezone_is_given=bool(self.timezone),
            year=self.year,
            pass_mark=self.pass_mark,
            pass_share=self.pass_share,
            grade_column=self.grade_column,
            private_messages=self.private_messages,
            moodle_data=self.moodle_data,
        )


def load_settings(**flags: Any) -> Settings:
    """Flags that are None were not given."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        cause = "there is no such setting" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise InputError(f"setting {problem['loc'][0]}: {cause.removeprefix('Value error, ')}") from None


def _file_settings() -> dict[str, Any]:
    named = os.environ.get("STUDYLENS_CONFIG")
    path = Path(named or "studylens.toml")
    return read_settings_file(path) if named or path.exists() else {}


def read_settings_file(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None
    return {name.lower().replace("-", "_"): value for name, value in values.items()}
