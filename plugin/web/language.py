"""Which language a request is answered in."""

from dataclasses import replace
from urllib.parse import urlencode

from babel import localedata
from flask import Response, request

from studylens.plugin.pages.strings import ENGLISH, LANGUAGES, Language

_COOKIE = "studylens_lang"
_A_YEAR = 365 * 86_400


def readers_language() -> Language:
    """The one that they chose, or else the first of their browser's that there is."""
    accepted = [found for tag, quality in request.accept_languages if quality and (found := _spoken_as(tag))]
    chosen = LANGUAGES.get(request.args.get("lang", "")) or LANGUAGES.get(request.cookies.get(_COOKIE, ""))
    return next((found for found in accepted if not chosen or found.code == chosen.code), chosen or ENGLISH)


def _spoken_as(tag: str) -> Language | None:
    """A region keeps its own way with numbers: Mexico writes 49.5 where Spain writes 49,5."""
    spoken, _, region = tag.lower().replace("_", "-").partition("-")
    found = next((language for code, language in LANGUAGES.items() if code.split("_")[0] == spoken), None)
    regional = f"{spoken}_{region.upper()}"
    if found and found.code == "es" and region.isalnum() and localedata.exists(regional):
        return replace(found, locale=regional)
    return found


def remember_choice(response: Response) -> Response:
    """In a cookie, so that it outlasts the token."""
    if request.args.get("lang") in LANGUAGES:
        response.set_cookie(_COOKIE, request.args["lang"], max_age=_A_YEAR, httponly=True, samesite="Strict")
    return response


def html_tag(language: Language) -> str:
    return language.locale.replace("_", "-")


def choices() -> list[dict[str, object]]:
    """Links to this very page in each language."""
    return [
        {
            "name": language.say("serve_language"),
            "tag": html_tag(language),
            "url": "?" + urlencode(request.args.to_dict() | {"lang": code}),
            "current": code == readers_language().code,
        }
        for code, language in LANGUAGES.items()
    ]
