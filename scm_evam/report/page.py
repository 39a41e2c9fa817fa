"""The report: one HTML page that loads nothing from outside."""

import hashlib
import importlib.metadata
import platform
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import jinja2
import pandas as pd
from markupsafe import Markup

import scm_evam
from scm_evam.analysis.by_stratum import ranked_by
from scm_evam.analysis.computation import Computation
from scm_evam.analysis.question import Question
from scm_evam.analysis.results import Ranking
from scm_evam.analysis.survival_model import SurvivalModel
from scm_evam.engine.exact.chain import require_model
from scm_evam.files.tables.atomic import write_atomically
from scm_evam.files.tables.input_file import FilePath
from scm_evam.model.errors import InputError, Parameter, counted
from scm_evam.model.genotypes import Genotype
from scm_evam.model.interventions import Kill
from scm_evam.model.sampling_times import Time
from scm_evam.model.scm import SCM
from scm_evam.report import words
from scm_evam.report.findings import Findings
from scm_evam.report.plots.check import plot_check
from scm_evam.report.plots.comparison import draw_comparison
from scm_evam.report.plots.course import plot_course
from scm_evam.report.plots.effects import has_effects, plot_effects
from scm_evam.report.plots.graph import plot_graph
from scm_evam.report.plots.paths import plot_paths
from scm_evam.report.plots.ranking import draw_by_stratum, draw_ranking
from scm_evam.report.plots.saving import Plot, rendered
from scm_evam.report.verdict import verdict, verdict_by_stratum
from scm_evam.workflow.analysing import Analysis, analyse
from scm_evam.workflow.checking import GIVEN, shares_in
from scm_evam.workflow.loading import Provenance

_MOST_DRAWN_GENES = 40
_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "matplotlib")


def write_report(
    model: SCM,
    path: FilePath,
    *,
    focal: Genotype | None = None,
    start: Genotype | None = None,
    time: Time = None,
    ranking: pd.DataFrame | None = None,
    cohort: pd.DataFrame | None = None,
    by: str | None = None,
    survival: SurvivalModel | None = None,
    seed: int = 0,
) -> None:
    """Write one self-contained page on which gene to target, for readers who run no code.

    The page has the verdict, three rankings, a view of each target, the graph and the equations.

    Parameters
    ----------
    model : SCM
        A model or an ensemble, which may be treated already.
    path : path
        The file to write, ending in ".html".
    focal : genotype, optional
        The genes that a tumour should not carry together, for the third ranking; by default those
        of the likeliest first steps.
    start : genotype, optional
        One patient's tumour; by default the wild type.
    time : number, list or distribution, optional
        When tumours are sampled; by default as the model says.
    ranking : DataFrame, optional
        This model's ranking by mutations, if there is one already, such as that of `bootstrap`.
    cohort : DataFrame, optional
        The model's cohort. The page then shows how well they match.
    by : str, optional
        A covariate of the model. The page then ranks the targets for each of its values.
    survival : SurvivalModel, optional
        What `fit_survival` gives. The page then leads with the ranking by survival.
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
    objective = "mutations" if survival is None else "survival"
    question = Question(objective, time=time, start=start, survival=survival)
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


def write_page(analysis: Analysis, path: FilePath, focal: Genotype | None) -> None:
    """The report on an analysis by mutations or by survival."""
    findings = Findings(analysis, focal)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("scm_evam.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").render(
        model=analysis.model,
        verdict=verdict,
        verdict_by_stratum=verdict_by_stratum,
        findings=findings,
        words=words,
        most_drawn=_MOST_DRAWN_GENES,
        pictures={name: _inline(plot) for name, plot in _plots(findings)},
        inputs=dict(_inputs(findings)),
    )
    # A file's name need not be valid text.
    write_atomically(path, page.encode(errors="replace"))


def _plots(findings: Findings) -> Iterator[tuple[str, Plot]]:
    model, start = findings.model, findings.analysis.question.start
    if findings.analysis.by_stratum:
        yield "strata", partial(draw_by_stratum, findings.analysis.by_stratum)
    for objective, ranking in findings.rankings.items():
        if ranking.table["rank"].nunique() > 1:
            yield objective, partial(draw_ranking, ranking)
    if (cohort := findings.analysis.cohort) is not None and not findings.is_narrowed:
        shares = shares_in(cohort, model, findings.analysis.computation.seed)
        yield "check", partial(plot_check, shares.to_frame())
    genes = [target.gene for target in findings.targets]
    drawn = None if len(model.genes) <= _MOST_DRAWN_GENES else genes
    yield "graph", partial(plot_graph, model, genes=drawn)
    if has_effects(model):
        yield "effects", partial(plot_effects, model, genes=drawn)
    if not genes:
        return
    if not model.branches[-1].is_scheduled:
        yield "paths", partial(plot_paths, model, model.intervene(Kill(genes[0])), start=start)
    if not model.interventions and all(member.clock.has_time for member in model.members):
        seed = findings.analysis.computation.seed
        yield "course", partial(plot_course, model, genes[0], start=start, seed=seed)
    if findings.most_misread:
        yield "comparison", partial(draw_comparison, findings.most_misread, "gene", top=8)


def _inline(plot: Plot) -> Markup:
    """matplotlib has escaped the text. Each id gets a prefix, as a page has many pictures."""
    svg = rendered(plot, "svg")
    prefix, text = hashlib.sha256(svg).hexdigest()[:6], svg.decode()
    ids = partial(re.sub, r'( id="|href="#|url\(#)', rf"\1p{prefix}-")
    return Markup(re.sub(r"<[^>]+>", lambda tag: ids(tag[0]), text[text.index("<svg") :]))


def _inputs(findings: Findings) -> Iterator[tuple[str, object]]:
    model, analysis = findings.model, findings.analysis
    yield "Model", f"{model.title} of {counted(len(model.genes), 'gene')}"
    provenance = Provenance.of(model)
    if provenance.source:
        yield "Source", provenance.source
    if provenance.credit:
        yield "Credit", provenance.credit
    if model.fit and model.fit.method != GIVEN:
        yield "Fit", "; ".join(words.facts(model.fit))
    if model.fit and (count := model.fit.details.get("hypermutated")):
        yield "Left out of the fit", counted(count, "hypermutated sample")
    yield from analysis.summary.items()
    yield "Treatment already applied", "; ".join(map(str, model.interventions)) or "none"
    yield "Start", analysis.ranking.start or "the wild type"
    law = analysis.question.time
    named = f"{law.dist.name}{law.args}" if hasattr(law, "dist") else law
    yield "Time of sampling", "the model's own" if law is None else named
    yield "Seed", analysis.computation.seed
    versions = (f"{name} {importlib.metadata.version(name)}" for name in _LIBRARIES)
    ours = f"scm-evam {scm_evam.__version__}", f"Python {platform.python_version()}"
    yield "Versions", ", ".join([*ours, *versions])
