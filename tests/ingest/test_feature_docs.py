"""Holds the reference page to the code. Run this file with Python to rewrite the page's tables."""

from pathlib import Path

from studylens.ingest.features.risk.catalogue import RISK_FEATURES
from studylens.ingest.features.styles.catalogue import FEATURES

PAGE = Path(__file__).parents[2] / "docs/features.md"
START = "## Features for learning styles\n"


def tables():
    styles = "".join(f"| `{f.name}` | {f.meaning} | {' or '.join(f.kinds)} |\n" for f in FEATURES)
    risk = "".join(f"| `{name}` | {meaning} |\n" for name, meaning in RISK_FEATURES.items())
    return (
        f"{START}\n| Feature | Meaning | Needs an object of kind |\n|---|---|---|\n{styles}\n"
        f"## Features for risk\n\n| Feature | Meaning |\n|---|---|\n{risk}"
    )


def test_the_page_lists_every_feature_as_the_code_defines_it():
    assert PAGE.read_text().endswith(tables())


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text().partition(START)[0] + tables())
