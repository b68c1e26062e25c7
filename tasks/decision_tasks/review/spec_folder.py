"""A team's folder of specs, one for each model."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from decision_lib.core.errors import InputError
from decision_lib.core.names import composed
from decision_lib.spec import Spec
from decision_lib.spec.cron import ambiguity_of
from decision_lib.spec.loading import load_spec

_PATTERNS = ("*.yaml", "*.yml", "*/audit.yaml", "*/audit.yml")


@dataclass(frozen=True)
class Model:
    path: Path
    spec: Spec

    @property
    def name(self) -> str:
        return self.spec.name


@dataclass(frozen=True)
class SpecFolder:
    """The specs that can be used, and what is wrong with the others. One broken spec does not stop the rest."""

    folder: Path
    models: tuple[Model, ...]
    problems: tuple[str, ...]

    @classmethod
    def read(cls, folder: str | Path) -> Self:
        folder = Path(folder).resolve()
        # Names that differ only in case would share a run folder on some file systems.
        namesakes: dict[str, list[Model]] = defaultdict(list)
        problems = []
        for path in _spec_files(folder):
            try:
                spec = load_spec(path)
                namesakes[spec.name.casefold()].append(Model(path, spec))
            except InputError as error:
                problems.append(str(error))
        problems += [_clash(models) for models in namesakes.values() if len(models) > 1]
        return cls(folder, tuple(models[0] for models in namesakes.values() if len(models) == 1), tuple(problems))

    @property
    def warnings(self) -> list[str]:
        """What may not be meant in the specs that are used."""
        return [
            f"{model.path}: {doubt}" for model in self.models if (doubt := ambiguity_of(model.spec.review.schedule))
        ]

    def model(self, name: str) -> Model:
        if found := [model for model in self.models if model.name == composed(name)]:
            return found[0]
        names = ", ".join(model.name for model in self.models) or "none"
        message = f"{self.folder}: no usable spec is named {name!r}. The names there are: {names}."
        raise InputError("\n".join([message, *self.problems]))


def _spec_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: this is not a folder. Name the folder that holds the specs.")
    paths = sorted(path for pattern in _PATTERNS for path in folder.glob(pattern))
    if specs := [path for path in paths if path.name != "prefect.yaml" and not _is_hidden(path.relative_to(folder))]:
        return specs
    raise InputError(f"{folder}: no specs here. Keep each as NAME.yaml, or as audit.yaml in a folder of its own.")


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


def _clash(models: list[Model]) -> str:
    paths = " and ".join(str(model.path) for model in models)
    return f"{paths} share the name {models[0].name!r}, so none of them is audited. Give each model its own name."
