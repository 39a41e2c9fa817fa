"""A slow, dense twin of the engine, written from the paper and the documented meanings.

It takes from a model only its natural mechanisms and its list of interventions, and works out for
itself what those do to each genotype, which is a frozenset here.
"""

import itertools
import math

import numpy as np
from scipy.linalg import expm

import scm_evam as se
from tests.support.models import subsets

DEAD = "(extinct)"


def value_of(mechanism, x):
    present = np.array([[parent in x for parent in mechanism.parents]], dtype=bool)
    return float(mechanism.propensity(present)[0])


def meets(x, condition):
    return all((gene in x) == bool(state) for gene, state in condition)


class Regime:
    """The model under the operators in force, earliest first."""

    def __init__(self, model, operators):
        self.model, self.operators = model, operators

    def of_kind(self, kind):
        return [operator for operator in self.operators if isinstance(operator, kind)]

    def setter(self, gene):
        """The last operator that gives the gene a new mechanism."""
        found = None
        for operator in self.of_kind(se.Inactivate | se.Activate | se.Replace):
            if getattr(operator, "gene", None) == gene or getattr(operator, "variable", 0) == gene:
                found = operator
        return found

    def fitness(self, x):
        w = value_of(self.model.natural["fitness"], x) if "fitness" in self.model.natural else 1.0
        for operator in self.of_kind(se.ScaleFitness):
            w *= operator.factor if operator.gene in x else 1
        return w * all(not (k.gene in x and meets(x, k.when)) for k in self.of_kind(se.Kill))

    def after_moves(self, x):
        for gene in self.model.genes:
            if isinstance(self.setter(gene), se.Activate):
                x = x | {gene}
            elif isinstance(self.setter(gene), se.Inactivate):
                x = x - {gene}
        return x if self.fitness(x) > 0 else DEAD

    def rate(self, x, gene):
        setter, natural = self.setter(gene), self.model.natural[gene]
        if isinstance(setter, se.Inactivate) or not self.fitness(x) * self.fitness(x | {gene}):
            return 0.0
        if isinstance(setter, se.Replace):
            q = value_of(setter.mechanism, x)
        elif hasattr(natural, "drift"):
            s = math.log(self.fitness(x | {gene}) / self.fitness(x))
            q = natural.scale * (s / -math.expm1(-s / natural.drift) if s else natural.drift)
        elif "fitness" in self.model.natural:
            q = natural.scale * max(0, self.fitness(x | {gene}) / self.fitness(x) - 1)
        else:
            q = value_of(natural, x)
        for scale in self.of_kind(se.Scale):
            q *= scale.factor if scale.gene == gene and meets(x, scale.when) else 1
        return q


class Reference:
    def __init__(self, model, start=()):
        self.model = model
        self.states = [frozenset(x) for x in subsets(model.genes)] + [DEAD]
        self.index = {x: i for i, x in enumerate(self.states)}
        self.start = np.eye(len(self.states))[self.index[frozenset(start)]]
        self.stepped = isinstance(model.clock, se.Stepped)

    def branches(self, extra_moment=0):
        """(weight, [(begins, ends, move matrix, Q)]) for each fall of the coins."""
        entries = sorted(
            self.model.interventions, key=lambda e: (e.at, not isinstance(e.operator, se.Replace))
        )
        for fall in itertools.product([0, 1], repeat=len(entries)):
            weight = math.prod(
                e.chance if f else 1 - e.chance for e, f in zip(entries, fall, strict=True)
            )
            applied = list(itertools.compress(entries, fall))
            moments = {0, extra_moment, math.inf, *(t for e in applied for t in (e.at, e.ends))}
            if weight:
                yield (
                    weight,
                    [
                        (a, b, *self.matrices([e.operator for e in applied if e.at <= a < e.ends]))
                        for a, b in itertools.pairwise(sorted(moments))
                    ],
                )

    def matrices(self, operators):
        regime, size = Regime(self.model, operators), len(self.states)
        move, q = np.zeros((size, size)), np.zeros((size, size))
        move[-1, -1] = 1
        for i, x in enumerate(self.states[:-1]):
            move[i, self.index[regime.after_moves(x)]] = 1
            for gene in set(self.model.genes) - x:
                q[i, self.index[x | {gene}]] = regime.rate(x, gene)
        return move, q - np.diag(q.sum(axis=1))

    def carry(self, q, duration):
        if duration == math.inf:
            return absorbed(q)
        if self.stepped:
            return np.linalg.matrix_power(np.eye(len(q)) + q, int(duration))
        return expm(q * duration)

    def labelled(self, vector):
        return {
            x if x == DEAD else ", ".join(g for g in self.model.genes if g in x) or "WT": value
            for x, value in zip(self.states, vector, strict=True)
        }

    def frequencies(self, time=None):
        if isinstance(self.model.clock, se.Untimed):
            return self.labelled(self.untimed())
        if time is not None:
            return self.labelled(np.mean([self.at_time(t) for t in np.atleast_1d(time)], axis=0))
        if self.stepped:
            weights = self.model.clock.step_weights
            return self.labelled(sum(w * self.at_time(v) for v, w in enumerate(weights)))
        if self.model.clock.sampling_law:
            return self.labelled(self.under_law(self.model.clock.sampling_law))
        return self.labelled(self.at_observation())

    def at_time(self, time):
        total = 0
        for weight, phases in self.branches():
            p = self.start
            for begins, ends, move, q in phases:
                if begins <= time:
                    p = p @ move @ self.carry(q, min(ends, time) - begins)
            total = total + weight * p
        return total

    def at_observation(self):
        observation = self.model.clock.observation
        s = np.array(
            [value_of(observation, x) if observation else 1 for x in self.states[:-1]] + [1]
        )
        total = 0
        for weight, phases in self.branches():
            p = self.start
            for begins, ends, move, q in phases:
                p, leaking = p @ move, q - np.diag(s)
                later = 0 * p if ends == math.inf else p @ expm(leaking * (ends - begins))
                total, p = total + weight * s * np.linalg.solve(-leaking.T, p - later), later
        return total

    def under_law(self, law):
        """One chain over the stage and the genotype. The genotype stays after the last stage."""
        total, size, waiting = 0, len(self.states), np.diag([1.0] * law.stages + [0])
        for share, mean in zip(law.shares, law.means, strict=True):
            ticks = np.kron(np.eye(len(waiting), k=1) - waiting, np.eye(size)) * law.stages / mean
            over = np.kron(np.eye(len(waiting)) - waiting, np.eye(size))
            for weight, phases in self.branches():
                p = np.append(self.start, np.zeros(law.stages * size))
                for begins, ends, move, q in phases:
                    p, q = p @ (np.kron(waiting, move) + over), np.kron(waiting, q) + ticks
                    p = p @ self.carry(q, ends - begins)
                total = total + share * weight * p[-size:]
        return total

    def untimed(self):
        total = np.zeros(len(self.states))
        entries = self.model.interventions
        for fall in itertools.product([0, 1], repeat=len(entries)):
            weight = math.prod(
                e.chance if f else 1 - e.chance for e, f in zip(entries, fall, strict=True)
            )
            applied = [e.operator for e in itertools.compress(entries, fall)]
            regime = Regime(
                self.model, sorted(applied, key=lambda o: not isinstance(o, se.Replace))
            )
            for i, x in enumerate(self.states[:-1]):
                product = weight
                for gene in self.model.genes:
                    active = isinstance(regime.setter(gene), se.Activate)
                    q = 1 if active else regime.rate(x - {gene}, gene)
                    product *= q if gene in x else 1 - q
                total[i] += product
        return total

    def hitting(self, since=0):
        """For each genotype in turn: make it a trap from `since` on, and see what it catches."""
        total = np.zeros(len(self.states))
        for weight, phases in self.branches(since):
            for focal in range(len(self.states) - 1):
                p = self.start
                for begins, ends, move, q in phases:
                    move, q = move.copy(), q.copy()
                    if begins > since:
                        move[focal] = np.eye(len(q))[focal]
                    if begins >= since:
                        q[focal] = 0
                    p = p @ move @ self.carry(q, ends - begins)
                total[focal] += weight * p[focal]
        return self.labelled(total)


def absorbed(q):
    """Where the jump chain ends, from each genotype."""
    leaving = -np.diag(q)
    jump = np.eye(len(q)) + q / np.where(leaving > 0, leaving, 1)[:, None]
    return np.linalg.matrix_power(jump, 64)


def assert_matches(distribution, expected, tolerance=1e-12):
    """Over the union of the labels, with a missing one read as 0."""
    for label in {*expected, *distribution}:
        difference = abs(distribution[label] - expected.get(label, 0))
        assert difference <= tolerance, (label, distribution[label], expected.get(label, 0))


def assert_sample_fits(observed, expected, n):
    """Each share within five standard errors, and nothing where nothing can be."""
    for label in {*expected, *observed}:
        p = min(max(expected.get(label, 0), 0), 1)
        allowed = 5 * math.sqrt(p * (1 - p) / n) + (3 / n if p > 1e-12 else 1e-12)
        assert abs(observed.get(label, 0) - p) <= allowed, (label, observed.get(label, 0), p)


def shares(sample):
    """The share of each label in a sample."""
    genes = [column for column in sample if column != "extinct"]
    found = {}
    for row, share in sample.value_counts(normalize=True).items():
        states = dict(zip(sample.columns, row, strict=True))
        label = ", ".join(gene for gene in genes if states[gene]) or "WT"
        found[DEAD if states.get("extinct") else label] = share
    return found
