"""What goes into the structural equations, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from scm_evam.model.genotypes import Bools, Floats, Ints
from scm_evam.model.mechanisms import Constant
from scm_evam.model.scm import SCM


@dataclass(frozen=True, eq=False)
class Noise:
    """All that is random in some tumours, with a row for each.

    Parameters
    ----------
    genes : numpy.ndarray
        Under a timed clock, the thresholds E_g, of which inf means never. Under a stepped
        one, E_(step, g), with a last column for the weight left over. Under an untimed one,
        the uniform numbers U_g.
    sampling : numpy.ndarray
        The threshold of the observation, or the number of steps. An untimed model ignores it.
    coins : numpy.ndarray
        A uniform number for each of the model's interventions, which applies below its
        chance.
    successes : numpy.ndarray, optional
        A uniform number for the attempt of each step.
    renewals : mapping of (float, str) to numpy.ndarray, optional
        By time and gene, the new threshold of a gene that was inactivated then.
    fixed : bool, default False
        Whether `sampling` holds the times themselves.
    strata : numpy.ndarray, optional
        A uniform number, which picks the stratum of a model with covariates.
    later : list of numpy.ndarray, optional
        With losses, `genes` has the threshold of each gene's first change, and these have those
        of its next changes, the last first. 0 is no threshold. Where there is none left, the next
        is a pseudo-random function of the one before.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    >>> len(se.draw_noise(model, 5))
    5
    """

    genes: Floats
    sampling: Floats
    coins: Floats
    successes: Floats | None = None
    renewals: Mapping[tuple[float, str], Floats] = field(default_factory=dict)
    fixed: bool = False
    strata: Floats | None = None
    later: list[Floats] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.genes)

    def __getitem__(self, rows: Ints | slice) -> "Noise":
        return Noise(
            self.genes[rows],
            self.sampling[rows],
            self.coins[rows],
            None if self.successes is None else self.successes[rows],
            {moment: thresholds[rows] for moment, thresholds in self.renewals.items()},
            self.fixed,
            None if self.strata is None else self.strata[rows],
            [layer[rows] for layer in self.later],
        )

    @classmethod
    def joined(cls, parts: Sequence["Noise"]) -> "Noise":
        """The rows of all the parts, in order."""

        def stacked(name: str) -> Floats:
            return np.concatenate([getattr(part, name) for part in parts])

        first = parts[0]
        if len(parts) == 1:
            return first
        successes = None if first.successes is None else stacked("successes")
        renewals = {k: np.concatenate([part.renewals[k] for part in parts]) for k in first.renewals}
        return cls(
            stacked("genes"),
            stacked("sampling"),
            stacked("coins"),
            successes,
            renewals,
            first.fixed,
            None if first.strata is None else stacked("strata"),
            [
                np.concatenate([p.later[k] if k < len(p.later) else 0 * p.genes for p in parts])
                for k in range(max(len(part.later) for part in parts))
            ],
        )

    def extended(self, model: SCM, rng: np.random.Generator) -> "Noise":
        """Add the coins, thresholds and strata that a model needs and the noise lacks.

        Parameters
        ----------
        model : SCM
            The model, which may be treated.
        rng : numpy.random.Generator
            The source of the new numbers.

        Returns
        -------
        Noise
            The same noise, with those added.

        Examples
        --------
        >>> import scm_evam as se
        >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
        >>> import numpy as np
        >>> treated = model.intervene(se.Chance(se.Kill("A"), 0.5))
        >>> se.draw_noise(model, 5).extended(treated, np.random.default_rng(0)).coins.shape
        (5, 1)
        """
        missing = max(len(model.interventions) - self.coins.shape[1], 0)
        coins = np.hstack([self.coins, rng.random((len(self), missing))])
        fresh = {moment: rng.standard_exponential(len(self)) for moment in renewed(model)}
        strata = (
            rng.random(len(self)) if model.is_stratified and self.strata is None else self.strata
        )
        return replace(self, coins=coins, renewals=fresh | dict(self.renewals), strata=strata)


def renewed(model: SCM) -> list[tuple[float, str]]:
    """The late inactivations after which a gene can be gained again."""
    return sorted(
        {
            (phase.begins, gene)
            for branch in model.arms
            for number, phase in enumerate(branch.phases[1:], 1)
            for gene, state in phase.moves.items()
            if not state
            and not all(type(p.mechanisms[gene]) is Constant for p in branch.phases[number:])
        }
    )


@dataclass(frozen=True, eq=False)
class Tumours:
    """Genotypes at sampling, with no gene where extinct.

    `time` is that of sampling or of extinction, under a timed clock. `ever` marks the genes that a
    tumour had at any time, and `hit` the tumours that met the watch. `stratum` is a
    position among the strata of the model's covariates.
    """

    present: Bools
    extinct: Bools
    time: Floats
    ever: Bools
    hit: Bools
    stratum: Ints

    @classmethod
    def joined(cls, parts: Sequence["Tumours"]) -> "Tumours":
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, fields))


@dataclass(frozen=True, eq=False)
class Watch:
    """Run with no sampling, and note who is in the genotype `focal` at some time from `since`."""

    focal: Bools
    since: float
