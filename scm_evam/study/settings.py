"""What a study does, checked and in one form, whether it came as keywords, flags or TOML."""

import os
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from scm_evam.files.models.reading import read
from scm_evam.files.stored.json_values import require_keys
from scm_evam.files.tables.input_file import FilePath, at, opened
from scm_evam.fitting.methods import METHODS, checked_method, checked_seed
from scm_evam.model.errors import (
    InputError,
    TooLargeError,
    checked_choice,
    checked_count,
    checked_number,
)
from scm_evam.model.sampling_times import Time
from scm_evam.model.scm import SCM
from scm_evam.study.scoring import SIZES, checked_sizes
from scm_evam.study.truths import KINDS, checked_genes, halfway_at, is_plain_landscape

SAMPLINGS = ("exponential", "fixed", "uniform")
MOST_TASKS, MOST_SAMPLES = 1_000_000, 10_000_000


@dataclass(frozen=True)
class Settings:
    """`truths` maps the name in the table to a kind of random truth, or to a model.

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

    @classmethod
    def of(
        cls,
        truths: Any = KINDS,
        genes: int = 9,
        replicates: int = 5,
        samples: Any = 500,
        methods: Any = METHODS,
        sampling: str = SAMPLINGS[0],
        false_positive: float = 0.0,
        false_negative: float = 0.0,
        sizes: Any = SIZES,
        seed: int = 0,
    ) -> "Settings":
        sampling = checked_choice(sampling, "sampling", SAMPLINGS)
        counts = _each(samples, "samples", lambda count: checked_count(count, "samples"))
        chosen = _each(methods, "methods", checked_method)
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
        )
        tasks = len(settings.truths) * settings.replicates * len(counts)
        if tasks > MOST_TASKS or max(counts) > MOST_SAMPLES:
            raise TooLargeError(
                f"a study has up to {MOST_TASKS:,} tasks of {MOST_SAMPLES:,} samples, not "
                f"{tasks:,} of {max(counts):,}"
            )
        return settings


def settings_from(file: FilePath | None, given: Mapping[str, Any]) -> Settings:
    """The settings in a TOML file, with those that are `given` in their place."""
    stated = _checked_keys(given)
    if file is None:
        return Settings.of(**stated)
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
        return Settings.of(**written | stated)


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
    name = truth.replace("-", "").casefold() if isinstance(truth, str) else None
    return name if name in KINDS else None


def _named_truths(truths: Any, time: Time) -> dict[str, str | SCM]:
    if hasattr(truths, "columns"):
        raise InputError("a study samples its truths, so they are models; score takes a table")
    if isinstance(truths, Mapping):
        pairs = [(str(name), truth) for name, truth in truths.items()]
    else:
        pairs = _each(truths, "truths", lambda truth: (_name_of(truth), truth))
    named = {name: _kind(truth) or _model_of(name, truth, time) for name, truth in pairs}
    if len(named) < len(pairs) or not pairs:
        raise InputError(
            f"each truth needs a name of its own, and these are {[name for name, _ in pairs]}; "
            "give a mapping, as in {'mine': model}"
        )
    return named


def _name_of(truth: object) -> str:
    if isinstance(truth, str | os.PathLike):
        return _kind(truth) or Path(truth).stem
    return getattr(truth, "family", "")


def _model_of(name: str, truth: object, time: Time) -> SCM:
    if isinstance(truth, str | os.PathLike) and (Path(truth).suffix or os.path.lexists(truth)):
        truth = read(truth)
    if not isinstance(truth, SCM):
        shown = repr(name or truth)
        raise InputError(f"a truth is one of {', '.join(KINDS)}, a model or its file, not {shown}")
    truth = truth.best  # A truth is one process, and draws are only doubt about it.
    with at(f"the truth {name!r}"):
        truth.clock.sampling(time)
        return halfway_at(truth, time) if is_plain_landscape(truth) else truth
