"""Read a spec from a file or a dict, and write the resolved one."""

import glob
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from decision_lib.core.credentials import without_credentials
from decision_lib.core.errors import InputError
from decision_lib.spec.coherence import Spec
from decision_lib.spec.data import Source
from decision_lib.spec.document import Document, parse, without_blanks
from decision_lib.spec.errors import refusal
from decision_lib.spec.limits import MAX_BYTES
from decision_lib.spec.model import NEWEST_FORMAT

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+(://|::)")
_TABLES = {".csv", ".tsv", ".parquet", ".arrow", ".feather", ".jsonl", ".xlsx", ".xls", ".gz"}


def load_spec(spec: str | Path | Mapping[str, Any] | Spec, keys: Mapping[str, Any] | None = None) -> Spec:
    """Return a checked spec with absolute paths. Those of a file start from its folder, others from the working one.

    Each of `keys` takes the place of the spec's key of that name, whole.
    """
    keys, here = dict(keys or {}), Path.cwd()
    if isinstance(spec, Spec) and not keys:
        return _anchored(spec, here, here)
    if isinstance(spec, Spec | Mapping):
        return _anchored(_checked(Document("spec", dict(spec) | keys)), here, here)
    path = Path(os.path.expanduser(spec))  # noqa: PTH111 (Path.expanduser fails on a name such as ~$audit.yaml)
    folder, document = path.absolute().parent.resolve(), parse(_read(path), str(spec)).with_keys(keys)
    return _anchored(_checked(document), *(here if key in keys else folder for key in ("data", "review")))


def dump_spec(spec: Spec) -> str:
    """Return a spec as YAML with its defaults written out, and without the credentials of any URL."""
    content = _masked(spec.model_dump(mode="json", exclude_none=True))
    return yaml.dump(
        content, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper), sort_keys=False, allow_unicode=True, width=120
    )


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item) for item in value]
    return without_credentials(value) if isinstance(value, str) else value


def _read(path: Path) -> str:
    if path.suffix.lower() in _TABLES:
        raise InputError(f"{path}: this is a table, not a spec. `decision-audit init TABLE` writes a spec for it.")
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"{path}: a spec is at most {MAX_BYTES // 10**6} MB, and this file is larger.")
        return content.decode("utf-8-sig")
    except OSError as error:
        mend = "Name a YAML file; `decision-audit init TABLE` writes one."
        raise InputError(f"{path}: cannot read the spec ({error.strerror}). {mend}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: the spec is not UTF-8 text. Save it as UTF-8.") from None


def _checked(document: Document) -> Spec:
    if not isinstance(document.content, dict):
        raise InputError(
            f"{document.place}: a spec holds the keys `name`, `data`, `columns`, `prediction` and `decision`, and this "
            "file has none. `decision-audit init TABLE` writes one."
        )
    stated = str(document.content.get("format"))
    if re.fullmatch(r"[0-9]{1,9}", stated) and int(stated) > NEWEST_FORMAT:
        raise InputError(
            f"{document.place}: this spec has format {stated}, and this version reads up to {NEWEST_FORMAT}. "
            "Upgrade decision-audit."
        )
    try:
        spec = Spec.model_validate(without_blanks(document.content))
    except ValidationError as error:
        raise refusal(document, error) from None
    if document.problems:
        raise refusal(document)
    return spec


def _anchored(spec: Spec, data_folder: Path, review_folder: Path) -> Spec:
    sources = {
        role: source.replace(path=_source_path(source.path, data_folder))
        for role, source in spec.data
        if isinstance(source, Source) and source.path
    }
    publish = spec.review.publish and _absolute(spec.review.publish, review_folder)
    return spec.replace(data=spec.data.replace(**sources), review=spec.review.replace(publish=publish))


def _absolute(path: str, folder: Path) -> str:
    return path if _URL.match(path) else str(folder / os.path.expanduser(path))  # noqa: PTH111


def _source_path(path: str, folder: Path) -> str:
    """In a pattern, the folder's own name must match only itself."""
    is_pattern = glob.escape(path) != path and not os.path.lexists(_absolute(path, folder))
    return _absolute(path, Path(glob.escape(str(folder))) if is_pattern else folder)
