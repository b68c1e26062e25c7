"""A model's register of sign-offs. It lies outside the runs, so it shows what was edited or removed within them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from decision_lib.core.errors import InputError, NewerFormat
from decision_lib.core.value import Stored
from decision_tasks.archive.checksums import hash_file, read_if_unchanged
from decision_tasks.archive.files import write_whole
from decision_tasks.archive.runs import ModelArchive

Entry = TypeVar("Entry", bound=Stored)

SIGN_OFFS = "sign-offs"
_FILE = "register.json"
_NUMBERED = "[0-9][0-9][0-9][0-9].json"


class Register(Stored):
    NOUN: ClassVar[str] = "register of sign-offs"
    NEWEST_FORMAT: ClassVar[int] = 2

    format: int = NEWEST_FORMAT
    sign_offs: dict[str, dict[str, str]] = {}
    """The SHA-256 of each, by what was signed, which is a run or the `alarm`, and file name."""
    in_force: str | None = None
    """The run whose policy was last put in force."""
    by_version: dict[str, str] = {}
    """The run whose policy decides each model version's rows."""

    @classmethod
    def migrated(cls, fields: dict[str, Any]) -> dict[str, Any]:
        return fields | {"format": cls.NEWEST_FORMAT}


def read_register(archive: ModelArchive) -> Register:
    path = archive.folder / _FILE
    try:
        return Register.load(path) if path.exists() else Register()
    except NewerFormat:
        raise
    except InputError as error:
        raise InputError(
            f"{error}\nRestore it from a backup. Or delete it: the sign-offs are kept apart, and the next one lists "
            "them again as they are then."
        ) from None


def unregistered(archive: ModelArchive) -> list[Path]:
    """Return the sign-offs that the register lacks: it is written last, so those that were cut short."""
    listed = read_register(archive).sign_offs
    paths = sorted(archive.folder.glob(f"*/{SIGN_OFFS}/{_NUMBERED}"))
    return [path for path in paths if path.name not in listed.get(path.parents[1].name, {})]


def update_register(archive: ModelArchive, **changes: object) -> None:
    """List the sign-offs that it lacks. The caller holds the model's review lock."""
    register = read_register(archive)
    hashes = {signed: dict(own) for signed, own in register.sign_offs.items()}
    for path in unregistered(archive):
        hashes.setdefault(path.parents[1].name, {})[path.name] = hash_file(path)
    write_whole(archive.folder / _FILE, register.replace(sign_offs=hashes, **changes).content)


@dataclass(frozen=True)
class SignOffFolder(Generic[Entry]):
    """The sign-offs on one thing: a numbered file each, only ever added to."""

    archive: ModelArchive
    signed: Path
    kind: type[Entry]

    def read(self) -> list[Entry]:
        """Return them, oldest first."""
        # The register is written last and read first, so a sign-off that is being added never looks removed.
        hashes = read_register(self.archive).sign_offs.get(self.signed.name, {})
        count = max(len(list((self.signed / SIGN_OFFS).glob(_NUMBERED))), len(hashes))
        return [self._read(path, hashes.get(path.name)) for path in map(self._path, range(1, count + 1))]

    def append(self, entry: Entry) -> None:
        """The caller holds the model's review lock, and then updates the register."""
        path = self._path(len(self.read()) + 1)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, entry.content)

    def _read(self, path: Path, sha256: str | None) -> Entry:
        if not path.exists():
            raise InputError(f"{path}: this sign-off was removed. Restore it from a backup.")
        if sha256 is None:
            return self.kind.load(path)
        if (content := read_if_unchanged(path, sha256)) is None:
            raise InputError(f"{path}: this sign-off was changed. Restore it from a backup.")
        return self.kind.from_json(content, str(path))

    def _path(self, number: int) -> Path:
        return self.signed / SIGN_OFFS / f"{number:04}.json"
