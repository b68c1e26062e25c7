"""What every page shares: the Jinja environment, the stylesheet and the content security policy."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from decision_lib.core.confidence import LEVEL
from decision_lib.core.language import spoken
from decision_lib.core.said import tr, tr_counted
from decision_lib.text import numerals
from decision_lib.text.dates import day, moment
from decision_reports.words import DECISIONS, VERDICTS, printable

_BETWEEN_SELECTORS = r",\s*(?![^(]*\))"  # a comma outside any brackets


def render(template: str, **values: object) -> str:
    """Return a page. Its only control characters are line ends."""
    page = (
        _environment().get_template(template).render(values, language=spoken().code, confidence=numerals.percent(LEVEL))
    )
    return "\n".join(line if line.isprintable() else printable(line) for line in page.split("\n"))


@cache
def _environment() -> Environment:
    """Return the environment of `templates/`. It escapes everything that it prints."""
    jinja = Environment(
        loader=PackageLoader("decision_reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.globals.update(assets=assets, scoped=scoped, content_security_policy=content_security_policy, zip=zip)
    jinja.globals.update(numerals=numerals, day=day, moment=moment, tr=tr, tr_counted=tr_counted)
    jinja.globals.update(verdicts=VERDICTS, decisions=DECISIONS)
    return jinja


@cache
def assets(*names: str) -> Markup:
    """Return stylesheets or scripts of ours as one, to be placed in the page exactly as it is hashed."""
    return Markup("".join((files("decision_reports") / "assets" / name).read_text(encoding="utf-8") for name in names))


@cache
def scoped(scope: str, *names: str) -> Markup:
    """Return our stylesheets for use in someone else's page, where they reach only into the element of one class.

    The rules for phones and for paper are left out. Colours are written in, as few viewers of SVG know variables.
    """
    style = re.sub(r"/\*.*?\*/", "", str(assets(*names)), flags=re.DOTALL)
    style = re.sub(r"@[^{}]+\{(?:[^{}]|\{[^{}]*\})*\}", "", style)
    rules = [
        (selectors.strip(), " ".join(body.split()))
        for selectors, body in re.findall(r"([^{}]+)\{(.*?)\}", style, re.DOTALL)
    ]
    constants = dict(re.findall(r"(--\w+): ([^;]+);", dict(rules)[":root"]))

    def within(selector: str) -> str:
        return f".{scope}" if selector in ("html", "body") else f".{scope} {selector}"

    style = "".join(
        f"{', '.join(map(within, re.split(_BETWEEN_SELECTORS, selectors)))} {{ {body} }}\n"
        for selectors, body in rules
        if selectors != ":root"
    )
    return Markup(re.sub(r"var\((--\w+)\)", lambda use: constants.get(use[1], use[0]), style))


def content_security_policy(style: str, script: str) -> str:
    """Allow this one stylesheet and this one script, and nothing else."""
    ours = f"style-src {_hash(style)}; script-src {_hash(script)}"
    return f"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; {ours}"


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
