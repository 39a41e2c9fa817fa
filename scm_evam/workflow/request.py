"""An analysis as plain choices, which can be run, or written as the command that repeats it."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scm_evam.analysis.question import Question
from scm_evam.files.examples import example
from scm_evam.model.scm import SCM
from scm_evam.workflow.analysing import Analysis, analyse, answered, checked_question
from scm_evam.workflow.clinical import ClinicalOptions, beside, patients_of
from scm_evam.workflow.flags import as_arguments
from scm_evam.workflow.modelling import Fitting


@dataclass(frozen=True, eq=False)
class Request:
    """`source` is a file, a study's folder, or the name of a built-in example.

    The other fields are named as the options of `scm-evam rank`. All the files lie in one folder.
    """

    source: Path | str
    reading: Mapping[str, Any] = field(default_factory=dict)
    others: tuple[Path, ...] = ()
    clinical: Path | None = None
    adjust: tuple[str, ...] = ()
    by: str | None = None
    survival: str | None = None
    objective: str | None = None
    focal: tuple[str, ...] = ()
    size: int | None = None
    method: str | None = None

    @property
    def opened(self) -> list[Path] | SCM:
        return example(self.source) if isinstance(self.source, str) else [self.source, *self.others]

    @property
    def question(self) -> Question:
        return Question(self.objective or "mutations", self.focal or None, size=self.size or 1)

    @property
    def _table(self) -> Path | None:
        """A clinical table of which no column is used would be refused."""
        return self.clinical if self.adjust or self.by or self.survival else None

    @property
    def clinical_options(self) -> ClinicalOptions:
        options = ClinicalOptions(self._table, self.adjust, self.by, survival=self.survival)
        return beside(options, self.reading.get("cohort", self.opened))

    @property
    def fit(self) -> tuple[object, ...]:
        """Requests in which this is the same differ only in their question."""
        covariates = self.clinical_options.covariates
        return self.source, self.others, self.reading, self.clinical, covariates, self.method

    def analysed(self, earlier: Analysis | None = None) -> Analysis:
        """`earlier` answered a request with the same `fit`, so its model need not be made again."""
        clinical = self.clinical_options
        if earlier is None or earlier.data is None or "cohort" in self.reading:
            fitting, reading = Fitting(self.method), self.reading
            return analyse(
                self.opened, self.question, reading=reading, clinical=clinical, fitting=fitting
            )
        model, data = earlier.model, earlier.data
        patients = patients_of(clinical, data)
        question = checked_question(self.question, data, patients)
        return answered(model, question, earlier.computation, data, patients, self.by)

    def command(self) -> str:
        """For a POSIX shell, in the folder that holds the files.

        >>> print(Request(Path("my lung.csv"), {"genes": ["-3p", "TP53(M)"]}, size=2).command())
        scm-evam rank 'my lung.csv' '--genes=-3p,TP53(M)' --size 2
        """
        options = {**self.reading, **vars(self), "clinical": self._table}
        del options["source"], options["reading"], options["others"]
        given = [(name, value) for name, value in options.items() if value not in (None, ())]
        words = (
            [_name(self.source)] if isinstance(self.source, Path) else ["--example", self.source]
        )
        for name, value in [*(("others", path) for path in self.others), *given]:
            words += as_arguments(name, _name(value) if isinstance(value, Path) else value)
        return shlex.join(["scm-evam", "rank", *words])


def _name(path: Path) -> str:
    if path.is_dir():
        return "."
    return f"./{path.name}" if path.name.startswith(("-", "~")) else path.name
