"""The file that a command works on."""

from dataclasses import dataclass, fields
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import scm_evam as se
from scm_evam.cli.output import require_inputs_kept
from scm_evam.cli.parsing import assignments, names, numbers, typed
from scm_evam.cli.terminal import note
from scm_evam.model.errors import InputError

if TYPE_CHECKING:
    from scm_evam.workflow.clinical import ClinicalOptions, Patients
    from scm_evam.workflow.loading import Content, Data
    from scm_evam.workflow.modelling import Fitting


_STUDY, _ORDER, _PATIENTS = "Reading a study", "Reading trees and pairs", "Patients"


def _option(
    help: str, metavar: str | None, *flags: str, panel: str = "Reading the file", **more: Any
) -> Any:
    return typer.Option(*flags, help=help, metavar=metavar, rich_help_panel=panel, **more)


_order = partial(_option, panel=_ORDER)

By = Annotated[
    str | None, _option("Rank for each value of this covariate.", "COLUMN", panel=_PATIENTS)
]
Survival = Annotated[
    str | None,
    _option(
        "Rank by survival, such as OS or TIME,STATUS. This takes the genes' association with "
        "survival as causal.",
        "NAME",
        panel=_PATIENTS,
    ),
]


@dataclass(frozen=True)
class _ReadingOptions:
    file: Annotated[
        Path | None,
        typer.Argument(
            help="A model, a cohort, a study, trees or pairs. Without one, the built-in example.",
            show_default=False,
        ),
    ] = None
    others: Annotated[
        list[Path] | None, _option("More data to fit together with the file.", "FILE", "--with")
    ] = None
    example: Annotated[
        str | None, _option("With no file: glioblastoma (the default) or figure1.", "NAME")
    ] = None
    format: Annotated[str | None, _option("Its format, where the file does not tell.", "NAME")] = (
        None
    )
    genes: Annotated[
        str | None,
        _option(
            "The genes to keep, or a file of them; or the names that a model lacks.", "A,B,..."
        ),
    ] = None
    top: Annotated[int | None, _option("Keep the N most frequent genes.", "N", min=1)] = None
    missing: Annotated[
        str | None,
        _option("For cells not profiled: keep, drop_samples, drop_genes or zero.", "HOW"),
    ] = None
    samples: Annotated[Path | None, _option("A MAF's full list of samples.", "FILE")] = None
    classes: Annotated[str | None, _option("A MAF's variant classes that count.", "A,B,...")] = None
    sheet: Annotated[str | None, _option("The sheet of a workbook.", "NAME")] = None
    cohort: Annotated[
        Path | None,
        _option("A model's data: they check it, and give names or step weights.", "FILE"),
    ] = None
    step_weights: Annotated[
        str | None, _option("P(V=0), P(V=1), ... of a stepped model.", "P,P,...")
    ] = None
    family: Annotated[str | None, _option("The model to take from an evam() result.", "NAME")] = (
        None
    )
    order: Annotated[int | None, _option("HyperTraPS's model type: 1 to 4, or -1.", "N")] = None
    timed: Annotated[
        bool | None, _option("Whether HyperTraPS-CT was given times.", None, "--timed/--untimed")
    ] = None
    wild_type: Annotated[
        str | None, _option("The wild type of a landscape in letters.", "TEXT")
    ] = None
    log_base: Annotated[
        str | None, _option("A landscape holds logarithms to this base.", "BASE")
    ] = None
    rate_scale: Annotated[float | None, _option("The factor on a landscape's rates.", "X")] = None
    groups: Annotated[
        Path | None, _option("Merge genes into the pathways of this table.", "FILE", panel=_STUDY)
    ] = None
    panels: Annotated[
        list[Path] | None, _option("The genes of panels that it lacks.", "PATH", panel=_STUDY)
    ] = None
    alterations: Annotated[
        str | None,
        _option("Which count: mutation, deletion, amplification, fusion.", "A,B,...", panel=_STUDY),
    ] = None
    by_kind: Annotated[
        bool | None, _option("Keep the kinds of alteration apart.", None, "--by-kind", panel=_STUDY)
    ] = None
    merge_neighbours: Annotated[
        bool | None, _option("Genes lost or amplified together are one event.", None, panel=_STUDY)
    ] = None
    all_samples: Annotated[
        bool | None, _option("Not only one for each patient.", None, "--all-samples", panel=_STUDY)
    ] = None
    tree_weights: Annotated[Path | None, _order("The weights of TreeMHN's trees.", "FILE")] = None
    mutations: Annotated[Path | None, _order("The genes of each cluster.", "FILE")] = None
    merge_repeats: Annotated[
        bool | None, _order("Count a gene once in a lineage.", None, "--merge-repeats")
    ] = None
    tips: Annotated[Path | None, _order("The genotypes of a phylogeny's tips.", "FILE")] = None
    drop_tips: Annotated[
        bool | None, _order("Drop the tips that have no row.", None, "--drop-tips")
    ] = None
    before: Annotated[Path | None, _order("The earlier states of a 0/1 table.", "FILE")] = None
    times: Annotated[Path | None, _order("With --before, each pair's time.", "FILE")] = None
    time_scale: Annotated[float | None, _order("A factor on times and branches.", "X")] = None
    min_time: Annotated[float | None, _order("Raise shorter times to this.", "X")] = None


@dataclass(frozen=True)
class InputOptions(_ReadingOptions):
    clinical: Annotated[
        Path | None, _option("The clinical table; by default the study's.", "FILE", panel=_PATIENTS)
    ] = None
    adjust: Annotated[
        list[str] | None,
        _option("Fit these clinical columns, and average over them.", "A,B,...", panel=_PATIENTS),
    ] = None
    given: Annotated[
        list[str] | None, _option("Ask about one kind of patient.", "NAME=VALUE", panel=_PATIENTS)
    ] = None
    sample_weights: Annotated[
        str | None, _option("How much each sample counts in the fit.", "COLUMN", panel=_PATIENTS)
    ] = None
    hypermutated: Annotated[
        str | None, _option("leave_out (the default) or keep such samples.", "HOW", panel=_PATIENTS)
    ] = None

    def clinical_options(
        self, by: str | None = None, survival: str | None = None
    ) -> "ClinicalOptions":
        from scm_evam.workflow.clinical import ClinicalOptions, beside

        texts = assignments(self.given, "--given", "SMOKER=yes")
        given = {name: typed(text) for name, text in texts.items()}
        adjust, fitted = names(self.adjust), (self.sample_weights, self.hypermutated)
        options = ClinicalOptions(self.clinical, adjust, by, given, survival, *fitted)
        return beside(options, self.cohort or self.file)

    def patients(self, content: "Content", survival: str | None = None) -> "Patients":
        from scm_evam.workflow.clinical import patients_of

        return patients_of(self.clinical_options(survival=survival), content, self.given_cohort)

    @cached_property
    def given_cohort(self) -> "Data | None":
        """The cohort that comes with a model."""
        from scm_evam.workflow.loading import cohort_in

        return cohort_in(vars(self))

    def read(self, *outputs: Path | None) -> "Content":
        """The model or the data, after a line on what was read. No output may be among that."""
        from scm_evam.workflow.loading import Provenance, loaded

        require_inputs_kept(*outputs)
        cohort = self.given_cohort
        if self.file is None and self.others:
            raise InputError("--with adds to a file; name that first")
        if self.file is None:
            content: Content = se.example(self.example) if self.example else se.example()
            note(f"No file given: this is {Provenance.of(content).source}.")
        elif self.example:
            raise InputError("give a file or --example, not both")
        else:
            options = {field.name: getattr(self, field.name) for field in fields(_ReadingOptions)}
            options |= {
                "panels": self.panels or None,
                "cohort": cohort,
                "scale": self.rate_scale,
                "step_weights": self.step_weights and numbers(self.step_weights, "--step-weights"),
            }
            del options["file"], options["example"], options["rate_scale"], options["others"]
            content = loaded([self.file, *(self.others or ())], options)
        require_inputs_kept(*outputs)
        return content

    def read_cohort(self, *outputs: Path | None) -> "Data":
        content = self.read(*outputs)
        if not isinstance(content, se.SCM):
            return content
        if self.file is not None:
            raise InputError(f"{self.file}: this is a model, and a fit needs a cohort")
        note("The cohort is 1,000 tumours simulated from it.")
        return se.sample(content, 1000)

    def read_for(self, fitting: "Fitting", *outputs: Path | None) -> "Content":
        return self.read_cohort(*outputs) if fitting.needs_cohort else self.read(*outputs)
