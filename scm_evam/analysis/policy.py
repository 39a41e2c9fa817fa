"""Adaptive treatment: the best gene to block in each genotype."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from scm_evam.analysis.computation import Computation
from scm_evam.analysis.question import Question
from scm_evam.analysis.ranking import rank_targets
from scm_evam.analysis.survival_model import SurvivalModel
from scm_evam.engine.exact.chain import Chain
from scm_evam.engine.exact.control import Control
from scm_evam.engine.exact.storage import NO_BUDGET, Job, space_for
from scm_evam.engine.moves import first_genotype, start_row
from scm_evam.engine.rates import Rates
from scm_evam.model.errors import InputError, checked_count
from scm_evam.model.genotypes import NO_TARGET, Genotype, as_labels
from scm_evam.model.interventions import OBSERVATION, Policy
from scm_evam.model.mechanisms import Table
from scm_evam.model.refusals import ROUNDING
from scm_evam.model.sampling_law import EXPONENTIAL
from scm_evam.model.scm import SCM, require_model


def best_policy(
    model: SCM,
    objective: str = "mutations",
    *,
    focal: Genotype | None = None,
    weights: Mapping[str, float] | None = None,
    survival: SurvivalModel | None = None,
    targets: Genotype | None = None,
    direction: str | None = None,
    start: Genotype | None = None,
) -> "BestPolicy":
    """Find the best treatment that blocks one gene at a time, chosen anew for each genotype.

    It is found by one backward sweep, for a timed model under its own sampling. Under a sampling
    law other than an exponential one, a genotype also hints at the time that is left, and no sweep
    gives the best policy. The policy is then the best one for an exponential time of the same mean,
    or else the best fixed target if that does better. Its value is exact under the model's own law,
    but the numbers in its table are those of the exponential time.

    Parameters
    ----------
    model : SCM
        A timed model with no schedule and no Chance. Of an ensemble, its `best` is used.
    objective : str, default "mutations"
        What the treatment is meant to change, as in `rank`.
    focal : str or collection of str, optional
        The genes of the objective "genotype" or "carries".
    weights : mapping, optional
        What each gene adds to the objective "score".
    survival : SurvivalModel, optional
        The Cox model of the objective "survival". Its estimates are taken as true.
    targets : str or collection of str, optional
        The genes that can be blocked. By default all can.
    direction : {"min", "max"}, optional
        Whether lower or higher is better. By default lower is, except for "wild_type".
    start : str or collection of str, optional
        The genotype in which every tumour begins. By default it is the wild type.

    Returns
    -------
    BestPolicy
        Its `value` is the objective under the policy, `intervention` the policy itself, `table()`
        the blocks that matter most, and `fixed` the ranking of fixed targets.

    Raises
    ------
    InputError
        If the model is not timed, has a schedule, a Chance or several kinds of patient (see
        `SCM.given`), or the start does not survive.
    TooLargeError
        If the genotypes would not fit in memory.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": [], "C": ["B"]}, {"A": 2.0, "B": 1.0, "C": 9.0})
    >>> best_policy(model).intervention.to_dict()["B"]
    'C'
    """
    require_model(model)
    model = model.best
    model.clock.require_accumulation("a best policy")
    if not model.clock.has_rates:
        raise InputError(
            "a best policy needs a timed model, in which no step is used up by a block"
        )
    model.require_one_stratum("a best policy")
    if len(model.branches) > 1 or model.branches[0].is_scheduled:
        raise InputError(
            "a best policy depends on the genotype alone, so the model cannot have a schedule or "
            "a Chance, under which it would also depend on the time or the coin"
        )
    asked = Question(objective, focal, targets, direction=direction, start=start)
    return BestPolicy(model, replace(asked, weights=weights, survival=survival))


class BestPolicy:
    """`value` is the objective under the policy, and `intervention` the policy itself.

    `is_optimal` is False where a sampling law leaves room for a better policy.
    """

    def __init__(self, model: SCM, question: Question) -> None:
        goal, targets, start = question.objective_for(model.genes), question.targets, question.start
        self.model, self._question, self._goal, self._start = model, question, goal, start
        phases = model.branches[0].phases
        origin = first_genotype(model, phases[0], start_row(model, start))
        if origin is None:
            raise InputError(
                "the start does not survive the model's treatment: nothing is left to block"
            )
        scope = goal.scope(model.genes, origin, phases)
        space = self._space = space_for(scope, phases, Job(sweeps=10, vectors=4), NO_BUDGET)
        self._terms = (*scope.free, *scope.exits)
        self._targets = [gene for gene in goal.targets(targets) if gene in self._terms]
        blockable = np.array([gene in self._targets for gene in self._terms], dtype=bool)
        law = model.clock.sampling_law or EXPONENTIAL
        sampled = np.full(space.size, 0.0 if goal.counts_hits else 1 / law.mean)
        if phases[0].observation:
            space.weigh(sampled, phases[0].observation, OBSERVATION)
        cost = goal.scores_in(space)
        end = int(cost.argmax()) if goal.counts_hits and cost.any() else -1
        cost *= goal.sign
        self._control = Control(space, Rates.of(scope, phases[0]), blockable, sampled, end, cost)
        self.value = goal.sign * float(cost[space.find(scope.first)[0]]) + 0.0  # Never -0.0.
        self.is_optimal = goal.counts_hits or law.stages == len(law.classes) == 1
        self._is_fixed = False
        if not self.is_optimal:
            self.value = self._true_value()
            if self._targets and goal.sign * (self.value - self.fixed_value) > ROUNDING * abs(
                self.value
            ):
                self._block_throughout(self.fixed_target)
                self.value = self.fixed_value

    def _true_value(self) -> float:
        treated, sole = self.model.intervene(self.intervention), self._goal.sole_genotype
        chain = Chain(treated, start_row(treated, self._start))
        return float(self._goal.mean((chain if sole is None else chain.below(sole)).frequencies()))

    def _block_throughout(self, target: str) -> None:
        self._is_fixed, self._control.blocked[:], self._control.saving[:] = True, -1, 0
        if target != NO_TARGET:
            genotypes = self._space.rows(np.arange(self._space.size))
            carriers = self._space.scope.columns(genotypes, [target])[:, 0]
            self._control.blocked[~carriers] = self._terms.index(target)
        del self.intervention

    @cached_property
    def intervention(self) -> Policy:
        """To be applied like any other, as in `model.intervene(best.intervention)`."""
        positions = np.flatnonzero(self._control.blocked >= 0)
        genotypes = self._space.scope.widened(self._space.rows(positions))
        columns = np.array([self.model.genes.index(gene) for gene in self._terms], dtype=float)
        return Policy(
            Table(self.model.genes, genotypes, columns[self._control.blocked[positions]], -1.0)
        )

    @cached_property
    def fixed(self) -> pd.DataFrame:
        """The ranking of the policies that block one and the same gene throughout."""
        question = replace(self._question, targets=self._targets)
        if (cox := question.survival) is not None:
            question = replace(question, survival=replace(cox, covariance=0 * cox.covariance))
        return rank_targets(self.model, question, Computation("exact")).to_frame()

    @property
    def fixed_target(self) -> str:
        """The best gene to block throughout."""
        return str(self.fixed.index[0])

    @property
    def fixed_value(self) -> float:
        """The objective when the best fixed target is blocked throughout."""
        return float(self.fixed["value"].iloc[0])

    def table(self, top: int | None = 10) -> pd.DataFrame:
        """List the genotypes in which the policy matters most.

        Parameters
        ----------
        top : int or None, default 10
            The number of genotypes. None gives all in which a block does any good.

        Returns
        -------
        pandas.DataFrame
            For each genotype, the gene to `block`; `reached`, the chance of getting there under the
            policy; `gain`, what the block then does for the objective; and `importance`, their
            product, which is what one lapse there would cost.

        Raises
        ------
        InputError
            If `top` is not a whole number of 1 or more.

        Examples
        --------
        >>> import scm_evam as se
        >>> se.best_policy(se.cbn({"A": []}, {"A": 1.0})).table()["block"].to_dict()
        {'WT': 'A'}
        """
        top = None if top is None else checked_count(top, "top")
        control, reached = self._control, self._control.reached()
        importance = reached * control.saving
        rows = np.flatnonzero(importance)
        if top and top < len(rows):  # Sorting a million rows would take longer than the policy.
            rows = rows[importance[rows] >= np.partition(importance[rows], -top)[-top]]
        rows = rows[np.argsort(-importance[rows], kind="stable")[:top]]
        columns = {
            "block": [self._terms[k] for k in control.blocked[rows]],
            "reached": reached[rows],
            "gain": control.saving[rows],
            "importance": importance[rows],
        }
        labels = as_labels(self._space.scope.widened(self._space.rows(rows)), self.model.genes)
        return pd.DataFrame(columns, pd.Index(labels, name="genotype"))

    def summary(self) -> str:
        """A few sentences that set the policy beside no treatment and the best fixed target."""
        untreated = self.fixed.loc[NO_TARGET, "value"]
        summary = (
            f"The {self._goal.description} is {untreated:.4g} untreated, "
            f"and {self.value:.4g} under this policy.\n"
            f"The best fixed target, {self.fixed_target}, gives {self.fixed_value:.4g}."
        )
        if self.is_optimal:
            return summary
        origin = "The policy is the best one for an exponential time of sampling of the same mean."
        if self._is_fixed:
            origin = (
                "The policy is that fixed target, since the best policy for an exponential time of "
                "sampling does worse."
            )
        return (
            f"{summary}\n{origin}\nIts value is exact under this model's own sampling law, under "
            "which a better policy may exist."
        )

    def __repr__(self) -> str:
        return self.summary() if self._is_fixed else f"{self.summary()}\n{self.table()}"
