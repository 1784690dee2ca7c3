"""What a URL's options ask of TLS. Where the drivers would read them more weakly, or pass over them, we do not."""

import os
import ssl
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL
from sqlalchemy.util import asbool

from studylens.ingest.errors import InputError


class Mode(IntEnum):
    DISABLED = 0
    PREFERRED = 1
    REQUIRED = 2
    VERIFY_CA = 3
    VERIFY_IDENTITY = 4


_MODES = {mode.name.lower(): mode for mode in Mode} | {
    "disable": Mode.DISABLED,
    "prefer": Mode.PREFERRED,
    "require": Mode.REQUIRED,
    "verify_full": Mode.VERIFY_IDENTITY,
}
_SWITCHES = {
    "": Mode.REQUIRED,
    "verifycert": Mode.VERIFY_CA,
    "verifyidentity": Mode.VERIFY_IDENTITY,
    "checkhostname": Mode.VERIFY_IDENTITY,
    "verifyservercert": Mode.VERIFY_IDENTITY,
}
_FILES = ("ca", "capath", "cert", "key")
_KNOWN = {*_SWITCHES, *_FILES, "mode", "disabled", "keypassword", "cipher"}


def is_tls_option(name: str) -> bool:
    return name.lower().startswith("ssl")


@dataclass(frozen=True, repr=False)
class MySqlTls:
    mode: Mode
    options: dict[str, str]
    """By name, without `ssl` and punctuation, so that the spellings of the client and of PyMySQL both count."""

    @classmethod
    def of(cls, url: URL) -> Self:
        options = {}
        for name in filter(is_tls_option, url.query):
            key = name.lower()[3:].replace("_", "").replace("-", "").replace("rootcert", "ca")
            if key not in _KNOWN:
                raise InputError(f"the URL's option {name} is not known; use ssl_mode, ssl_ca, ssl_cert and ssl_key")
            options[key] = url.normalized_query[name][-1]
            if key in _FILES:
                _check_readable(name, options[key])
        try:
            return cls(_mode(options), options)
        except (KeyError, ValueError):
            modes = ", ".join(mode.name.lower() for mode in Mode)
            raise InputError(f"the URL's ssl_mode must be one of {modes}, and its TLS switches true or false") from None

    @property
    def only_encrypts(self) -> bool:
        return self.mode <= Mode.REQUIRED and self.options.keys().isdisjoint({"cert", "cipher"})

    def driver_arguments(self) -> dict[str, Any]:
        if self.mode <= Mode.PREFERRED:
            return {"ssl_disabled": self.mode == Mode.DISABLED}
        option = self.options.get
        try:
            context = ssl.create_default_context(cafile=option("ca"), capath=option("capath"))
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # the certificates that MySQL makes itself would fail
            context.check_hostname = self.mode == Mode.VERIFY_IDENTITY
            context.verify_mode = ssl.CERT_REQUIRED if self.mode >= Mode.VERIFY_CA else ssl.CERT_NONE
            if certificate := option("cert"):
                context.load_cert_chain(certificate, option("key"), option("keypassword", ""))
            if ciphers := option("cipher"):
                context.set_ciphers(ciphers)
        except ssl.SSLError as error:
            raise InputError(f"the URL's certificates, key or ciphers cannot be used: {error.args[-1]}") from None
        return {"ssl": context}


def _mode(options: dict[str, str]) -> Mode:
    """The strongest that any option asks for. A CA means checking the host's name too, unless that is declined."""
    named = _MODES[options["mode"].lower().replace("-", "_")] if "mode" in options else None
    switches = {key: asbool(options[key]) for key in _SWITCHES if key in options}
    asked = [named or Mode.PREFERRED, *(_SWITCHES[key] for key, is_on in switches.items() if is_on)]
    if "ca" in options or "capath" in options:
        declined = named or any(_SWITCHES[key] > Mode.REQUIRED and not is_on for key, is_on in switches.items())
        asked.append(Mode.VERIFY_CA if declined or switches.get("verifycert") else Mode.VERIFY_IDENTITY)
    if options.keys() & {"cert", "key", "cipher"}:
        asked.append(Mode.REQUIRED)
    if named == Mode.DISABLED or asbool(options.get("disabled", False)) or switches.get("") is False:
        if max(asked) > Mode.PREFERRED:
            raise InputError("the URL's options both turn TLS off and ask for it")
        return Mode.DISABLED
    return max(asked)


def strict_postgres_url(url: URL) -> URL:
    """Given certificates but a lax mode, libpq passes over a missing file, and goes on unencrypted if one fails."""
    files = {name: url.normalized_query[name][-1] for name in ("sslrootcert", "sslcert", "sslkey") if name in url.query}
    if files.get("sslrootcert") == "system":
        return url
    for name, path in files.items():
        _check_readable(name, path)
    from_a_service = "service" in url.query or "PGSERVICE" in os.environ
    mode = url.query.get("sslmode") or (None if from_a_service else os.environ.get("PGSSLMODE", "prefer"))
    if files and mode in ("allow", "prefer", "require"):
        return url.update_query_dict({"sslmode": "verify-ca" if "sslrootcert" in files else "require"})
    return url


def _check_readable(option: str, path: str) -> None:
    if not os.access(Path(path), os.R_OK):
        raise InputError(f"{path}: the URL's {option} names this file, but it is missing or this user may not read it")
