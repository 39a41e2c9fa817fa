"""One treatment tried on a model, beside no treatment and beside conditioning."""

import math
from dataclasses import dataclass, field

import pandas as pd

from scm_evam.analysis.probabilities import predict
from scm_evam.analysis.question import KINDS
from scm_evam.engine.distribution import Distribution
from scm_evam.model.interventions import Chance, Intervention, Scale
from scm_evam.model.scm import SCM

# So many genotypes, over all members and branches, take about 0.1 s to be exact.
_QUICK_GENOTYPES = 2**19
_COST_OF_A_LATE_START = 8
_DRAWS = 20_000


def has_time(model: SCM) -> bool:
    """Whether a treatment can begin late, and a tumour can begin with mutations."""
    return all(member.clock.has_time for member in model.members)


@dataclass(frozen=True)
class Trial:
    """`kind` is "kill", "inactivate" or "slow".

    `strength` is the share of the tumours that respond, or for "slow" the share of the gene's rate
    that is taken away.
    """

    gene: str
    kind: str = "kill"
    strength: float = 1.0
    at: float = 0.0

    @property
    def intervention(self) -> Intervention:
        if self.kind == "slow":
            return Scale(self.gene, 1 - self.strength)
        whole = KINDS[self.kind](self.gene)
        return whole if self.strength == 1 else Chance(whole, self.strength)


@dataclass(frozen=True, eq=False)
class Outcome:
    """`shares` has each gene's frequency: `untreated`, `treated`, and `conditioned` if possible.

    `draws` is the number of tumours, if they were simulated.
    """

    trial: Trial
    shares: pd.DataFrame
    extinct: float
    draws: int | None


@dataclass(frozen=True, eq=False)
class Trials:
    """A model's trials share its untreated frequencies."""

    model: SCM
    _untreated: dict[str, Distribution] = field(default_factory=dict)

    def methods(self, trial: Trial) -> tuple[str, ...]:
        """The ways to compute it in turn. A slow answer gets a simulated first look."""
        branches = len(self.model.best.intervene(trial.intervention).branches)
        genotypes = len(self.model.members) * branches * 2 ** len(self.model.genes)
        cost = genotypes * (_COST_OF_A_LATE_START if trial.at else 1)
        return ("auto",) if cost <= _QUICK_GENOTYPES else ("simulate", "auto")

    def outcome(self, trial: Trial, method: str = "auto") -> Outcome:
        model = self.model.intervene(trial.intervention, at=trial.at)
        treated = predict(model, method=method, n=_DRAWS)
        if method not in self._untreated:
            self._untreated[method] = predict(self.model, method=method, n=_DRAWS)
        untreated, absent = self._untreated[method], {trial.gene: 0}
        can_lack = untreated.probability(absent) > 0
        shares = {
            "untreated": untreated.marginals(),
            "treated": treated.marginals(),
            "conditioned": untreated.given(absent).marginals() if can_lack else math.nan,
        }
        table = pd.DataFrame(shares).rename_axis("gene")
        return Outcome(trial, table, treated.extinct, treated.draws or untreated.draws)
