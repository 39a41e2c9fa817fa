"""The report: one HTML page that loads nothing from outside."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from scm_evam.analysis.by_stratum import ranked_by
from scm_evam.analysis.computation import Computation
from scm_evam.analysis.objectives import OBJECTIVES
from scm_evam.analysis.question import KINDS, Question
from scm_evam.analysis.results import Ranking
from scm_evam.analysis.survival_model import SurvivalModel
from scm_evam.engine.population.settings import Population
from scm_evam.files.tables.atomic import write_atomically
from scm_evam.files.tables.input_file import FilePath
from scm_evam.model.errors import InputError, Parameter
from scm_evam.model.genotypes import Genotype, names_in
from scm_evam.model.sampling_times import Time
from scm_evam.model.scm import SCM, require_model
from scm_evam.report import glossary, verdict, words
from scm_evam.report.findings import Findings
from scm_evam.report.inputs import basis, checked_data, inputs, subject
from scm_evam.report.plots.check import plot_check
from scm_evam.report.plots.comparison import draw_comparison
from scm_evam.report.plots.course import plot_course
from scm_evam.report.plots.effects import has_effects, plot_effects
from scm_evam.report.plots.graph import plot_graph
from scm_evam.report.plots.paths import plot_paths
from scm_evam.report.plots.ranking import draw_by_stratum
from scm_evam.report.plots.saving import Plot, inline, inline_both
from scm_evam.workflow.analysing import Analysis, analyse
from scm_evam.workflow.checking import shares_in
from scm_evam.workflow.trials import has_time

_MOST_DRAWN_GENES = 40


def write_report(
    model: SCM,
    path: FilePath,
    *,
    objective: str = "mutations",
    focal: Genotype | None = None,
    start: Genotype | None = None,
    time: Time = None,
    ranking: pd.DataFrame | None = None,
    cohort: pd.DataFrame | None = None,
    by: str | None = None,
    survival: SurvivalModel | None = None,
    population: Population | None = None,
    seed: int = 0,
) -> None:
    """Write one self-contained page on which gene to target, for readers who run no code.

    The page has the verdict, the rankings, a view of each target, the graph and the equations.

    Parameters
    ----------
    model : SCM
        A model or an ensemble, which may be treated already.
    path : path
        The file to write, ending in ".html".
    objective : {"mutations", "wild_type", "subclones", "carries", "genotype"}, default "mutations"
        The ranking that the page leads with, as in `rank`. The last two need `focal`.
    focal : genotype, optional
        The genes that a tumour should not carry together, for a further ranking; by default those
        of the likeliest first steps, where that ranking can be exact.
    start : genotype, optional
        One patient's tumour; by default the wild type.
    time : number, list or distribution, optional
        When tumours are sampled; by default as the model says.
    ranking : DataFrame, optional
        This model's ranking by `objective`, if there is one already, such as that of `bootstrap`.
    cohort : DataFrame, optional
        The model's cohort. The page then shows how well they match.
    by : str, optional
        A covariate of the model. The page then ranks the targets for each of its values.
    survival : SurvivalModel, optional
        What `fit_survival` gives. The page then leads with the ranking by survival.
    population : Population, optional
        Grow each tumour as a population of cells in which clones compete, as in `rank`.
    seed : int, default 0
        For whatever is simulated.

    Raises
    ------
    InputError
        If the file cannot be written, or `ranking` is not this model's.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import scm_evam as se
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     page = pathlib.Path(folder, "report.html")
    ...     se.write_report(se.example("figure1"), page)
    ...     "Best target: A" in page.read_text("utf-8")
    True
    """
    require_model(model)
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} was not written: a report is a web page, so end it with .html")
    objective = "survival" if survival and objective == "mutations" else objective
    question = main_question(
        objective, focal, time=time, start=start, survival=survival, population=population
    )
    computation = Computation(seed=seed)
    if ranking is None:
        analysis = analyse(model, question, cohort=cohort, computation=computation)
    else:
        analysis = Analysis(model, question, computation, Ranking.from_frame(ranking), cohort)
        if not _is_own_ranking(analysis):
            raise InputError(
                Parameter("ranking"), f" must be this model's, by {objective}, from the same start"
            )
    if by is not None:
        analysis = replace(analysis, by_stratum=ranked_by(model, by, question, computation))
    write_page(analysis, path, focal)


def main_question(objective: str, focal: Genotype | None, **options: Any) -> Question:
    """The focal genes belong to the main ranking only if its objective is about them."""
    kind = OBJECTIVES.get(objective.lower())
    return Question(objective, focal if kind and kind.needs_focal else None, **options)


def _is_own_ranking(analysis: Analysis) -> bool:
    given, model = analysis.ranking, analysis.model
    own = analyse(model, analysis.question, computation=analysis.computation).ranking
    questions = [(r.objective, r.direction, r.kind, r.at, r.start, r.treated) for r in (given, own)]
    if questions[0] != questions[1] or set(given.table.index) != set(own.table.index):
        return False
    if given.uncertainty and given.fit and own.fit:
        # Its values are means over refits of its own, so it is known by its method and cohort.
        fits = [(fit.method, fit.samples, fit.cohort) for fit in (given.fit, own.fit)]
        return fits[0] == fits[1]
    slack = 1e-9 + 8 * (own.table.get("value_error", 0) + given.table.get("value_error", 0))
    return bool((given.table["value"] - own.table["value"]).abs().le(slack).all())


def write_page(
    analysis: Analysis, path: FilePath, focal: Genotype | None = None, command: str | None = None
) -> None:
    """The report on an analysis, which leads with its ranking. `command` is what repeats it."""
    findings = Findings(analysis, focal)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("scm_evam.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )
    pictures, left_out = {}, dict(_left_out(findings))
    for name, plot in _plots(findings):
        try:
            if name not in left_out:
                pictures[name] = (inline_both if name in ("graph", "effects") else inline)(plot)
        except InputError as refusal:
            left_out[name] = f"No picture of the {name} is drawn: {refusal}."
    page = templates.get_template("page.html").render(
        model=analysis.model,
        findings=findings,
        views={target.name: number for number, target in enumerate(findings.targets, 1)},
        verdict=verdict,
        words=words,
        glossary=glossary,
        most_drawn=_MOST_DRAWN_GENES,
        left_out=left_out,
        pictures=pictures,
        subject=subject(analysis),
        basis=basis(analysis),
        inputs=dict(inputs(analysis, command)),
    )
    # A file's name need not be valid text.
    write_atomically(path, page.encode(errors="replace"))


def _left_out(findings: Findings) -> Iterator[tuple[str, str]]:
    """The pictures that would have no meaning, each with the reason."""
    model = findings.model
    if model.branches[-1].is_scheduled:
        yield "paths", "No paths are drawn, since under this treatment they depend on the time."
    if model.best.losses:
        yield "paths", "No paths are drawn, since alterations that revert come in no one order."
    if findings.patient:
        yield "paths", ""  # The table of what comes next says it for the whole ensemble.
    if not has_time(model):
        yield "course", "No course over time is drawn, since this kind of model has no time."
    if model.interventions:
        yield "course", "No course over time is drawn, since a treatment is given already."
    if findings.main.population:
        yield "paths", "No paths are drawn, since competing clones take several at once."
        yield "course", ""
    if findings.is_narrowed and findings.analysis.cohort is not None:
        yield "check", "The model is of one kind of patient, so it is not set beside the cohort."


def _plots(findings: Findings) -> Iterator[tuple[str, Plot]]:
    model, analysis = findings.model, findings.analysis
    start, seed = analysis.question.start, analysis.computation.seed
    if (strata := analysis.by_stratum) is not None:
        yield "strata", lambda: draw_by_stratum(strata, top=8)
    if (data := checked_data(analysis)) is not None:
        yield "check", lambda: plot_check(shares_in(data, model, seed).to_frame())
    genes = None
    if len(model.genes) > _MOST_DRAWN_GENES:
        genes = list(dict.fromkeys(g for target in findings.targets for g in names_in(target.name)))
    yield "graph", lambda: plot_graph(model, genes=genes)
    if has_effects(model):
        yield "effects", lambda: plot_effects(model, genes=genes)
    if findings.leader:
        hit = names_in(findings.leader.name)
        yield (
            "paths",
            lambda: plot_paths(
                model, model.intervene(*(KINDS[analysis.question.kind](gene) for gene in hit))
            ),
        )
        at = words.mean_time(model)
        yield "course", lambda: plot_course(model, hit, at=at, start=start, seed=seed)
    if comparison := findings.comparison:
        yield "comparison", lambda: draw_comparison(comparison, "gene", top=8)
