"""The report: one HTML page that loads nothing from outside."""

import hashlib
import importlib.metadata
import platform
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import jinja2
import pandas as pd
from markupsafe import Markup

import scm_evam
from scm_evam.analysis.comparison import compare
from scm_evam.engine.exact.chain import require_model
from scm_evam.engine.sampling import Time
from scm_evam.files.tables.atomic import write_atomically
from scm_evam.files.tables.source import FilePath, counted
from scm_evam.model.clocks import Untimed
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Genotype
from scm_evam.model.interventions import Kill
from scm_evam.model.scm import SCM
from scm_evam.report import words
from scm_evam.report.findings import Findings
from scm_evam.report.plots.comparison import plot_comparison
from scm_evam.report.plots.course import plot_course
from scm_evam.report.plots.effects import has_effects, plot_effects
from scm_evam.report.plots.graph import plot_graph
from scm_evam.report.plots.paths import plot_paths
from scm_evam.report.plots.ranking import plot_ranking
from scm_evam.report.plots.saving import Plot, rendered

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
    seed: int = 0,
) -> None:
    """Write one self-contained page on which gene to target, for readers who run no code.

    `focal` is the genotype to avoid, by default the end of the likeliest path. `ranking` puts one
    with intervals, from `bootstrap` or `rank_posterior`, in place of the ranking by mutations.
    """
    require_model(model)
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} was not written: a report is a web page, so end it with .html")
    findings = Findings(model, start, focal, time, seed, ranking)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("scm_evam.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").render(
        model=model,
        findings=findings,
        words=words,
        most_drawn=_MOST_DRAWN_GENES,
        pictures={name: _inline(plot) for name, plot in _plots(findings)},
        inputs=dict(_inputs(findings)),
    )
    write_atomically(path, page)


def _plots(findings: Findings) -> Iterator[tuple[str, Plot]]:
    model, start, seed = findings.model, findings.start, findings.seed
    for ranking in findings.rankings:
        if ranking["rank"].nunique() > 1:
            yield ranking.attrs["objective"], partial(plot_ranking, ranking)
    genes = [target.gene for target in findings.targets]
    drawn = None if len(model.genes) <= _MOST_DRAWN_GENES else genes
    yield "graph", partial(plot_graph, model, genes=drawn)
    if has_effects(model):
        yield "effects", partial(plot_effects, model, genes=drawn)
    if not genes:
        return
    if not model.branches[-1].is_scheduled:
        yield "paths", partial(plot_paths, model, model.intervene(Kill(genes[0])), start=start)
    if not isinstance(model.clock, Untimed) and not model.interventions:
        yield "course", partial(plot_course, model, genes[0], start=start, seed=seed)
    misread = max(findings.targets, key=lambda target: target.gap)
    if misread.gene in findings.conditioning.index:
        table = compare(model, misread.gene, top=1, **findings.options)
        yield "comparison", partial(plot_comparison, table, "gene", top=8)


def _inline(plot: Plot) -> Markup:
    """matplotlib has escaped the text. Each id gets a prefix, as a page has many pictures."""
    svg = rendered(plot, "svg")
    prefix, text = hashlib.sha256(svg).hexdigest()[:6], svg.decode()
    ids = partial(re.sub, r'( id="|href="#|url\(#)', rf"\1p{prefix}-")
    return Markup(re.sub(r"<[^>]+>", lambda tag: ids(tag[0]), text[text.index("<svg") :]))


def _inputs(findings: Findings) -> Iterator[tuple[str, object]]:
    model = findings.model
    yield "Model", f"{model.title} of {counted(len(model.genes), 'gene')}"
    for key in ("source", "credit"):
        if key in model.info:
            yield key.capitalize(), model.info[key]
    record = model.info.get("fit")
    if isinstance(record, dict):
        options = record.get("options")
        facts = record | (options if isinstance(options, dict) else {})
        yield "Fit", "; ".join(words.facts(facts))
    yield "Treatment already applied", "; ".join(map(str, model.interventions)) or "none"
    yield "Start", findings.rankings[0].attrs["start"] or "the wild type"
    law = findings.time
    named = f"{law.dist.name}{law.args}" if hasattr(law, "dist") else law
    yield "Time of sampling", "the model's own" if law is None else named
    yield "Seed", findings.seed
    versions = (f"{name} {importlib.metadata.version(name)}" for name in _LIBRARIES)
    ours = f"scm-evam {scm_evam.__version__}", f"Python {platform.python_version()}"
    yield "Versions", ", ".join([*ours, *versions])
