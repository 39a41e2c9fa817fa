"""Intervening beside conditioning, as in the paper's Fig. 1."""

import numpy as np
import pandas as pd

from scm_evam.analysis.computation import DRAWS, Computation
from scm_evam.analysis.probabilities import condition_share, simulated
from scm_evam.analysis.results import COMPARED, Comparison
from scm_evam.engine.distribution import Distribution
from scm_evam.engine.exact.chain import Chain, require_model
from scm_evam.engine.exact.storage import Budget
from scm_evam.engine.moves import start_row
from scm_evam.engine.sampling import Time
from scm_evam.engine.simulation.noise import Seed
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import (
    EXTINCT,
    Genotype,
    as_labels,
    distinct,
    names_in,
    reading_order,
)
from scm_evam.model.scm import SCM

MOST_ROWS = 1 << 22


def compare(
    model: SCM,
    genes: Genotype,
    *,
    time: Time = None,
    start: Genotype | None = None,
    top: int | None = None,
    method: str = "auto",
    n: int = DRAWS,
    seed: Seed = 0,
) -> pd.DataFrame:
    """Frequencies by genotype: `baseline`, after `do` sets the genes to 0, and `conditioned` on it.

    `top` keeps the likeliest genotypes of each column; without it, a table past 4 million rows
    keeps the top 100,000, and `attrs["complete"]` is False. `attrs["exact"]` says whether it is
    exact; if not, each column has its standard error. `attrs["marginals"]` has the same three
    columns for each gene.

    >>> import scm_evam as se
    >>> compare(se.example("figure1"), "C").loc["B"].round(3).to_dict()
    {'baseline': 0.15, 'do': 0.15, 'conditioned': 0.231}
    """
    return comparison_of(model, genes, time, start, top, Computation(method, n, seed)).to_frame()


def comparison_of(
    model: SCM,
    genes: Genotype,
    time: Time,
    start: Genotype | None,
    top: int | None,
    computation: Computation,
) -> Comparison:
    require_model(model)
    n, seed = computation.n or DRAWS, computation.seed
    absent = dict.fromkeys(names_in(genes), 0)
    if not absent:
        raise InputError("name at least one gene to compare do with conditioning on")
    models = model, model.do(absent)
    row = start_row(model, start)

    def exactly(budget: Budget) -> list[Distribution]:
        halved = Budget(budget.work, budget.memory / 2)
        return [Chain(one, row).within(halved).frequencies(time) for one in models]

    baseline, treated = computation.run(
        exactly, lambda: [simulated(one, n, seed, time, row) for one in models]
    )
    condition_share(baseline, absent)
    columns = dict(zip(COMPARED, (baseline, treated, baseline.given(absent)), strict=True))
    if top is None and baseline.occupied > MOST_ROWS:
        top = 100_000
    present = distinct(np.vstack([column.support(top) for column in columns.values()]))[0]
    present = present[reading_order(present)]
    index = pd.Index(as_labels(present, model.genes), name="genotype")
    table = pd.DataFrame({name: column.at(present) for name, column in columns.items()}, index)
    complete = top is None or len(table) < top
    if top is not None:
        table = table.iloc[np.argsort(-table.max(axis=1).to_numpy(), kind="stable")[:top]]
    if baseline.can_go_extinct or treated.can_go_extinct:
        table.loc[EXTINCT] = [column.extinct for column in columns.values()]
    if not baseline.exact:
        for name, column in columns.items():
            table[f"{name}_standard_error"] = column.errors_of(table[name].to_numpy())
    marginals = pd.DataFrame({name: column.marginals() for name, column in columns.items()})
    return Comparison(
        table, marginals, tuple(absent), bool(model.interventions), baseline.exact, complete
    )
