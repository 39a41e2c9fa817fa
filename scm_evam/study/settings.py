"""What a study does, checked and in one form, whether it came as keywords, flags or TOML."""

import os
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from scm_evam.engine.population.settings import Population
from scm_evam.files.models.reading import read
from scm_evam.files.stored.json_values import require_keys
from scm_evam.files.tables.input_file import FilePath, at, opened
from scm_evam.fitting.methods import METHODS, checked_method, checked_seed
from scm_evam.fitting.refits import checked_refits
from scm_evam.model.errors import (
    InputError,
    TooLargeError,
    checked_choice,
    checked_count,
    checked_number,
)
from scm_evam.model.genotypes import FITNESS
from scm_evam.model.sampling_times import Time
from scm_evam.model.scm import SCM
from scm_evam.study.scoring import SIZES, checked_sizes
from scm_evam.study.truths import (
    DEFAULT_KINDS,
    KINDS,
    LANDSCAPE_KINDS,
    checked_genes,
    halfway_at,
    is_plain_landscape,
)

SAMPLINGS = ("exponential", "fixed", "uniform")
DATA = ("cohort", "trees", "pairs")
MOST_TASKS, MOST_SAMPLES = 1_000_000, 10_000_000
FAST_FACTOR = 10.0
CELLS, MUTATION_RATE, TUMOURS = 10_000, 1e-5, 2000
_FEWEST_TUMOURS = 20
# A modifier, as in "nk+uneven", changes these settings for its own truth.
MODIFIERS: dict[str, dict[str, Any]] = {
    "uneven": {"uneven": 1.0},
    "fast": {"fast_share": 0.15},
    "errors": {"false_positive": 0.01, "false_negative": 0.05},
    "fixed": {"sampling": "fixed"},
    "uniform": {"sampling": "uniform"},
    "clonal": {"clonal": True},
    **{data: {"data": data} for data in DATA[1:]},
}
# "clonal" alone is short for this.
_CLONAL = "epistatic+clonal"
# The methods that take trees and pairs.
_ORDERED_METHODS = ("auto", "landscape", "mhn", "omhn")
# The default methods of release 0.1, whose stores list them.
_FIRST_METHODS = ("ot", "oncobn", "cbn", "hesbcn", "mhn", "omhn", "hyperhmm", "hypertraps")


@dataclass(frozen=True)
class Settings:
    """`truths` maps the name in the table to a model, or to a kind with any modifiers.

    Give a new field a default that does what studies did before it, so that their stores resume.
    """

    truths: Mapping[str, str | SCM]
    genes: int
    replicates: int
    samples: tuple[int, ...]
    methods: tuple[str, ...]
    sampling: str
    false_positive: float
    false_negative: float
    sizes: tuple[int, ...]
    seed: int
    uneven: float = 0.0
    fast_share: float = 0.0
    fast_factor: float = FAST_FACTOR
    bootstrap: int = 0
    data: str = DATA[0]
    clonal: bool = False
    cells: int = CELLS
    mutation_rate: float = MUTATION_RATE
    tumours: int = TUMOURS

    @classmethod
    def of(
        cls,
        truths: Any = DEFAULT_KINDS,
        genes: int = 9,
        replicates: int = 5,
        samples: Any = 500,
        methods: Any = None,
        sampling: str = SAMPLINGS[0],
        false_positive: float = 0.0,
        false_negative: float = 0.0,
        sizes: Any = SIZES,
        seed: int = 0,
        uneven: float = 0.0,
        fast_share: float = 0.0,
        fast_factor: float = FAST_FACTOR,
        bootstrap: int = 0,
        data: str = DATA[0],
        clonal: bool = False,
        cells: int = CELLS,
        mutation_rate: float = MUTATION_RATE,
        tumours: int = TUMOURS,
    ) -> "Settings":
        sampling = checked_choice(sampling, "sampling", SAMPLINGS)
        counts = _each(samples, "samples", lambda count: checked_count(count, "samples"))
        data = checked_choice(data, "data", DATA)
        if methods is None:
            methods = METHODS if data == DATA[0] else _ORDERED_METHODS
        if not isinstance(clonal, bool):
            raise InputError(f"clonal must be true or false, not {clonal!r}")
        population = Population(size=cells, mutation_rate=mutation_rate)
        chosen = _each(
            methods,
            "methods",
            lambda name: checked_choice(checked_method(name), "a method of a study", METHODS),
        )
        settings = cls(
            _named_truths(truths, time_of(sampling)),
            checked_genes(genes),
            checked_count(replicates, "replicates"),
            tuple(sorted(counts)),
            tuple(sorted(chosen, key=METHODS.index)),
            sampling,
            checked_number(false_positive, "false_positive", 0.5),
            checked_number(false_negative, "false_negative", 0.5),
            checked_sizes(sizes),
            checked_seed(seed),
            checked_number(uneven, "uneven", 3),
            checked_number(fast_share, "fast_share", 0.5),
            checked_number(fast_factor, "fast_factor", 1000),
            0 if bootstrap == 0 else checked_refits(bootstrap, "bootstrap"),
            data,
            clonal,
            population.size,
            checked_number(mutation_rate, "mutation_rate"),
            checked_count(tumours, "tumours", _FEWEST_TUMOURS),
        )
        if settings.fast_factor < 1:
            raise InputError(f"fast_factor must be 1 or more, not {settings.fast_factor:g}")
        for name, truth in settings.truths.items():
            modifiers = truth.split("+")[1:] if isinstance(truth, str) else []
            if reason := settings.modified(modifiers)._objection_to(truth):
                raise InputError(f"the truth {name!r} {reason}")
        tasks = len(settings.truths) * settings.replicates * len(counts)
        if tasks > MOST_TASKS or max(counts) > MOST_SAMPLES:
            raise TooLargeError(
                f"a study has up to {MOST_TASKS:,} tasks of {MOST_SAMPLES:,} samples, not "
                f"{tasks:,} of {max(counts):,}"
            )
        return settings

    def modified(self, modifiers: Iterable[str]) -> "Settings":
        return replace(self, **{k: v for name in modifiers for k, v in MODIFIERS[name].items()})

    def _objection_to(self, truth: str | SCM) -> str | None:
        if isinstance(truth, SCM):
            has_rates, is_treated = truth.clock.has_rates, bool(truth.interventions)
            is_landscape = FITNESS in truth.natural and has_rates
        else:
            has_rates, is_treated = True, False
            is_landscape = truth.split("+")[0] in LANDSCAPE_KINDS
        if (is_treated or not has_rates) and (self.uneven or self.fast_share):
            return "is treated or has no rates, so it cannot be made uneven or fast"
        if self.clonal and not is_landscape:
            return "has no fitness, so its clones cannot compete"
        if self.clonal and self.fast_share:
            return "is clonal, and all its tumours divide at one speed; it cannot be made fast"
        if self.data != DATA[0] and (self.clonal or not has_rates):
            return "is clonal or has no rates, so it gives cohorts and no trees or pairs"
        if self.data != DATA[0] and (self.false_positive or self.false_negative):
            return "gives trees or pairs, and only the genes of a cohort can be misread"
        if self.data == "pairs" and self.sampling != SAMPLINGS[0]:
            return "gives pairs, whose two samples are taken at exponential times alone"
        return None


def readings_of(file: FilePath | None, given: Mapping[str, Any]) -> list[Settings]:
    """The settings in a TOML file, with those that are `given` in their place.

    If no methods are named, a second reading follows: what the same words meant in release 0.1.
    """
    stated = _checked_keys(given)
    if file is None:
        return _readings(stated)
    with opened(file) as source:
        try:
            document = tomllib.loads(source.text)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"this is not valid TOML: {error}") from None
        written = _checked_keys(document)
        if "truths" in written:  # A path in the file counts from the file's folder.
            written["truths"] = [
                truth if not isinstance(truth, str) or _kind(truth) else source.path.parent / truth
                for truth in _each(written["truths"], "truths", lambda truth: truth)
            ]
        return _readings(written | stated)


def _readings(stated: Mapping[str, Any]) -> list[Settings]:
    settings = Settings.of(**stated)
    if "methods" in stated:
        return [settings]
    return [settings, replace(settings, methods=_FIRST_METHODS)]


def time_of(sampling: str) -> Time:
    """Each has the mean 1."""
    if sampling == "uniform":
        from scipy import stats

        return stats.uniform(0, 2)
    return 1.0 if sampling == "fixed" else None


def _checked_keys(given: Mapping[str, Any]) -> dict[str, Any]:
    plain = {key.casefold().replace("-", "_"): value for key, value in given.items()}
    if len(plain) < len(given):
        raise InputError("a setting is given twice, in different spellings")
    require_keys(plain, [field.name for field in fields(Settings)])
    return plain


def _each(given: Any, what: str, check: Callable[[Any], Any]) -> list[Any]:
    """One value or several, without repeats."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    checked = list(map(check, given if several else [given]))
    if not checked:
        raise InputError(f"{what} is empty")
    return [value for place, value in enumerate(checked) if value not in checked[:place]]


def _kind(truth: object) -> str | None:
    """The kind and its modifiers in their usual spelling, if that is what this names."""
    if not isinstance(truth, str):
        return None
    kind, *modifiers = (part.strip().replace("-", "_") for part in truth.casefold().split("+"))
    known = {name.replace("_", ""): name for name in KINDS} | {"clonal": _CLONAL}
    found = known.get(kind.replace("_", ""))
    return "+".join([found, *modifiers]) if found and set(modifiers) <= set(MODIFIERS) else None


def _named_truths(truths: Any, time: Time) -> dict[str, str | SCM]:
    if hasattr(truths, "columns"):
        raise InputError("a study samples its truths, so they are models; score takes a table")
    if isinstance(truths, Mapping):
        pairs = [(str(name), truth) for name, truth in truths.items()]
    else:
        pairs = _each(truths, "truths", lambda truth: (name_of(truth), truth))
    named = {name: _kind(truth) or _model_of(name, truth, time) for name, truth in pairs}
    if len(named) < len(pairs) or not pairs:
        raise InputError(
            f"each truth needs a name of its own, and these are {[name for name, _ in pairs]}; "
            "give a mapping, as in {'mine': model}"
        )
    return named


def name_of(truth: object) -> str:
    if isinstance(truth, str | os.PathLike):
        return (_kind(truth) or Path(truth).stem).replace(_CLONAL, "clonal")
    return getattr(truth, "family", "")


def _model_of(name: str, truth: object, time: Time) -> SCM:
    if isinstance(truth, str | os.PathLike) and (Path(truth).suffix or os.path.lexists(truth)):
        truth = read(truth)
    if not isinstance(truth, SCM):
        raise InputError(
            f"a truth is one of {', '.join(KINDS)} or clonal (with any of "
            f"+{', +'.join(MODIFIERS)}), a model or its file, not {name or truth!r}"
        )
    truth = truth.best  # A truth is one process, and draws are only doubt about it.
    with at(f"the truth {name!r}"):
        truth.clock.sampling(time)
        truth.clock.require_accumulation("a study")
        return halfway_at(truth, time) if is_plain_landscape(truth) else truth
