"""What every page shares: the Jinja environment, the stylesheet and the content security policy."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from decision_lib.core.confidence import LEVEL
from decision_lib.text import numerals
from decision_reports.words import DECISIONS, SEVERITIES, VERDICTS, day, moment, printable


def render(template: str, **values: object) -> str:
    """Return a page. Its only control characters are line ends."""
    page = _environment().get_template(template).render(values)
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
    jinja.globals.update(assets=assets, content_security_policy=content_security_policy, zip=zip)
    jinja.globals.update(numerals=numerals, day=day, moment=moment, confidence=numerals.percent(LEVEL))
    jinja.globals.update(verdicts=VERDICTS, severities=SEVERITIES, decisions=DECISIONS)
    return jinja


@cache
def assets(*names: str) -> Markup:
    """Return stylesheets or scripts of ours as one, to be placed in the page exactly as it is hashed."""
    return Markup("".join((files("decision_reports") / "assets" / name).read_text(encoding="utf-8") for name in names))


def content_security_policy(style: str, script: str) -> str:
    """Allow this one stylesheet and this one script, and nothing else."""
    ours = f"style-src {_hash(style)}; script-src {_hash(script)}"
    return f"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; {ours}"


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
