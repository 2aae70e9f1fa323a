"""Settings, from options, then FORWARDCHECK_* variables, then forwardcheck.toml."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

from platformdirs import user_cache_path
from pydantic import AfterValidator, Field, SecretStr, ValidationError
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
    TomlConfigSettingsSource,
)

from forwardcheck.errors import InputError, describe

RequestRate = Annotated[float, Field(ge=1, allow_inf_nan=False)]
Seconds = Annotated[float, Field(ge=0, le=86_400)]


def _require_private(address: str) -> str:
    """Keys and cookies are sent there."""
    if not re.fullmatch(r"(https://[^/@\s?#]+|http://(127\.0\.0\.1|localhost)(:\d+)?)(/[^\s?#]*)?", address):
        raise ValueError("give an https:// address, or http://127.0.0.1:PORT, without a password")
    return address.rstrip("/")


Gateway = Annotated[str, AfterValidator(_require_private)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FORWARDCHECK_", toml_file="forwardcheck.toml", frozen=True)

    store: str = "forwardcheck-store"
    source: str | None = None  # None: the source that the store remembers, else Yahoo
    borrow: dict[str, str] = {}  # a ticker -> the second source that it comes from
    membership_changes: Path | None = None
    yahoo_per_hour: RequestRate = 7200
    tiingo_per_hour: RequestRate = 50  # the free plan's
    rate_limit_waits: tuple[Seconds, ...] = (60, 120, 300, 600, 900, 1800)  # together, over an hour
    yahoo_url: Gateway | None = None
    tiingo_url: Gateway = "https://api.tiingo.com"
    day_first: bool | None = None
    decimal_comma: bool | None = None
    columns: dict[str, str] = {}  # a heading in a user's file -> our name for that column
    settlements: Path | None = None
    submissions: Path | None = None  # the folder that the daily flow reads submissions from
    suites: Path | None = None
    modules: tuple[str, ...] = ()
    cache: Path = Field(default_factory=lambda: user_cache_path("forwardcheck"))
    dask: str | None = Field(None, pattern=r"^(local:[1-9]\d*|(tcp|tls)://[^@\s]+)$")
    notify: tuple[SecretStr, ...] = ()
    timestamp_url: SecretStr | None = None
    timestamp_root: Path | None = None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, TomlConfigSettingsSource(settings_cls)


def load_settings(**options: Any) -> Settings:
    """Options that are None were not given."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        raise InputError(f"Settings: {describe(error)}. See docs/operating.md for each setting.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"forwardcheck.toml: {error}. Correct the file; it must be UTF-8 TOML.") from None
    except SettingsError as error:
        raise InputError(f'Settings: {error}. Write a list as JSON, such as ["a", "b"].') from None
