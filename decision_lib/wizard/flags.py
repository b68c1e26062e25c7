"""The reader's messages name a source's settings. `init` and `decide` have no spec, and take them as flags."""

import json
import re
import shlex
from contextlib import suppress

_SETTING = re.compile(
    r"(?:the source's )?`(encoding|separator|decimal|date_format|sheet|header_row|skip_rows|missing)(?:: ([^`]+))?`"
    r"(?: for this source| that the source sets)?"
)


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def with_flags(message: str, but: str | None = None) -> str:
    """
    >>> with_flags('Write `skip_rows: [2, -1]` for this source, or `skip_rows: []`, or `sheet: "A b"`; set `decimal`.')
    "Write `--skip-rows=2 --skip-rows=-1`, or `--skip-rows=0`, or `--sheet='A b'`; set `--decimal`."
    """
    return _SETTING.sub(lambda setting: setting[0] if setting[1] == but else _as_flags(setting), message)


def _as_flags(setting: re.Match[str]) -> str:
    name = flag(setting[1])
    with suppress(ValueError):
        value = json.loads(setting[2] or "")
        values = (value or [0]) if isinstance(value, list) else [value]
        return "`" + " ".join(f"{name}={shlex.quote(str(each))}" for each in values) + "`"
    return f"`{name}`"
