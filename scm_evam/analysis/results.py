"""The records of a ranking and of a comparison, and the DataFrames that users see of them."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

import numpy as np
import pandas as pd

from scm_evam.analysis.ties import ranks
from scm_evam.model.errors import InputError
from scm_evam.model.fit_record import FitRecord
from scm_evam.model.genotypes import EXTINCT, NO_TARGET, names_in

COMPARED = ("baseline", "do", "conditioned")
_TABLES = ("table", "of_the_rest", "carriers")


@dataclass(frozen=True)
class Disagreement:
    """Well-supported families, by title, of which some say that a target helps and some harms."""

    target: str
    helps: tuple[str, ...]
    harms: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Ranking:
    """`table` has the rows and columns that `rank` documents, best first.

    `draws` is the number of simulated tumours. `best_target` is set only where words may name a
    winner: it is the sole contender, out of several targets. `patients` says which covariates are
    given, and which averaged over, and `population` how competing clones were grown.

    The fields from `uncertainty` on describe an ensemble: whether
    its `replicates` members are a "bootstrap", a "posterior", any other "ensemble", or one model
    with draws of "survival"; the weight of each family; and each family's mean effects.

    `ties` are the groups of targets that tie in every member. `foregone` targets kill a gene that
    the tumour begins with, and `of_the_rest` ranks the others among themselves. For the number of
    mutations, `carriers` has each gene's frequency (columns) under each target.
    """

    table: pd.DataFrame
    objective: str | None = None
    description: str = "value of the objective"
    direction: str = "min"
    focal: str | None = None
    kind: str | None = None
    treated: bool = False
    at: float = 0.0
    start: str | None = None
    exact: bool = True
    draws: int | None = None
    heuristic: bool = False
    contenders: tuple[str, ...] = ()
    best_target: str | None = None
    fit: FitRecord | None = None
    patients: str | None = None
    population: str | None = None
    uncertainty: str | None = None
    replicates: int | None = None
    r_hat: float | None = None
    support: Mapping[str, float] = field(default_factory=dict)
    family_effects: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    disagreements: tuple[Disagreement, ...] = ()
    ties: tuple[tuple[str, ...], ...] = ()
    foregone: tuple[str, ...] = ()
    of_the_rest: "Ranking | None" = None
    carriers: pd.DataFrame | None = None

    @property
    def doubt(self) -> str | None:
        """Why the fit can name no best target, if it cannot."""
        return self.fit.doubt if self.fit else None

    def to_frame(self) -> pd.DataFrame:
        """The table, with the other fields as plain data in its `attrs`."""
        frame = self.table.copy()
        frame.attrs = _about(self) | {
            "fit": deepcopy(self.fit.as_info()) if self.fit else None,
            "doubt": self.doubt,
            "untreated": float(frame["value"][NO_TARGET]),
            "disagreements": [asdict(one) for one in self.disagreements],
        }
        if self.of_the_rest:
            rest = self.of_the_rest.to_frame()
            frame.attrs["of_the_rest"] = rest.attrs | {"table": rest.to_dict("tight")}
        return frame

    @classmethod
    def from_frame(cls, frame: object) -> Self:
        """The record behind a table that the user may have joined, sorted or sliced.

        pandas drops `attrs` in a join. The record then holds what the columns show.
        """
        table, attrs = _indexed(frame, "target", "rank")
        untreated = attrs.get("untreated")
        if "value" not in table and "effect" in table:
            table = table.assign(value=table["effect"] + (untreated or 0))
        if "value" not in table or table["value"].isna().all():
            raise InputError("expected what rank gives, with the column value or effect")
        table = table.dropna(subset="value")  # Rows that an outer join added.
        if "effect" not in table:
            untreated = table["value"].get(NO_TARGET, untreated)
            if untreated is None:
                raise InputError(f"keep a ranking's column effect, or its row {NO_TARGET}")
            table = table.assign(effect=table["value"] - untreated)
        about = _shown_by(table) | _known(cls, attrs)
        about["fit"] = FitRecord.from_info(attrs.get("fit"))
        about["disagreements"] = tuple(
            Disagreement(**one) for one in attrs.get("disagreements", ())
        )
        if rest := about.pop("of_the_rest", None):
            others = pd.DataFrame.from_dict(rest["table"], "tight")
            others.attrs = rest
            if others.index.isin(table.index).all():
                about["of_the_rest"] = cls.from_frame(others)
        return cls(_completed(table, about["direction"]), **about)


@dataclass(frozen=True, eq=False)
class Comparison:
    """`table` has a row for each genotype, and `marginals` the same columns for each gene.

    `genes` are those that were set to 0. `complete` is False if only the likeliest rows were kept.
    `members` is the number of models that the frequencies are the weighted mean of.
    """

    table: pd.DataFrame
    marginals: pd.DataFrame
    genes: tuple[str, ...] = ()
    treated: bool = False
    exact: bool = True
    complete: bool = True
    members: int = 1

    def to_frame(self) -> pd.DataFrame:
        """The table, with the other fields as plain data in its `attrs`."""
        frame = self.table.copy()
        frame.attrs = _about(self) | {
            "genes": list(self.genes),
            "marginals": self.marginals.to_dict(),
        }
        return frame

    @classmethod
    def from_frame(cls, frame: object) -> Self:
        """The record behind a table that the user may have joined, sorted or sliced.

        Without `attrs`, the genes are unknown and the marginals are sums over the rows there are.
        """
        table, attrs = _indexed(frame, "genotype", "compare")
        columns = [name for name in COMPARED if name in table]
        if not columns:
            raise InputError(f"expected what compare gives, with the columns {', '.join(COMPARED)}")
        table = table.dropna(subset=columns)
        if "marginals" in attrs:
            restored = {"marginals": pd.DataFrame(attrs["marginals"]), "genes": (*attrs["genes"],)}
            return cls(table, **_known(cls, attrs) | restored)
        living = table[columns].drop(EXTINCT, errors="ignore")
        by_gene = living.assign(gene=[list(names_in(label)) for label in living.index])
        return cls(
            table,
            by_gene.explode("gene").groupby("gene", sort=False).sum(),
            exact=not any(f"{name}_standard_error" in table for name in columns),
            complete=bool(np.allclose(table[columns].sum(), 1)),
        )


def sole_winner(contenders: tuple[str, ...], targets: int) -> str | None:
    """A target wins only if it is the one contender, and had other targets to beat."""
    if len(contenders) == 1 and targets > 1 and contenders[0] != NO_TARGET:
        return contenders[0]
    return None


def _about(record: Ranking | Comparison) -> dict[str, Any]:
    return {name: value for name, value in vars(record).items() if name not in _TABLES}


def _known(record: type, attrs: Mapping[Any, Any]) -> dict[str, Any]:
    return {one.name: attrs[one.name] for one in fields(record)[1:] if one.name in attrs}


def _indexed(frame: object, index: str, source: str) -> tuple[pd.DataFrame, Mapping[Any, Any]]:
    """A copy with its labels as the index, where `merge` or `reset_index` made them a column."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"expected what {source} gives, not {type(frame).__name__}")
    table = frame.set_index(index) if index in frame else frame.copy()
    table.attrs = {}
    if not all(isinstance(label, str) for label in table.index):
        raise InputError(f"expected what {source} gives, with each row's {index}")
    return table[~table.index.duplicated()], frame.attrs


def _shown_by(table: pd.DataFrame) -> dict[str, Any]:
    """What the columns of a ranking say about it."""
    shown: dict[str, Any] = {"direction": _direction(table)}
    if "own" in table:
        shown.update(objective="mutations", description="mean number of mutations")
    if "standard_error" in table:
        shown["exact"] = not table["standard_error"].any()
    if "low" in table or "p_best" in table:
        shown["uncertainty"] = "ensemble"
    if "contender" in table:
        # Other contenders may have been sliced away, so the columns never prove a winner.
        shown["contenders"] = tuple(table.index[table["contender"].eq(True)])
    return shown


def _direction(table: pd.DataFrame) -> str:
    if "rank" in table and table["rank"].nunique() > 1:
        values = table.sort_values("rank")["value"]
    else:
        values = table["value"]
    return "max" if values.iloc[0] > values.iloc[-1] else "min"


def _completed(table: pd.DataFrame, direction: str) -> pd.DataFrame:
    """Best first, with the row of no intervention and the columns that every ranking has."""
    sign = 1 if direction == "min" else -1
    costs = sign * table["effect"]
    if NO_TARGET not in table.index:
        none = dict.fromkeys(table.columns.intersection(["effect", "low", "high"]), 0.0)
        none["value"] = (table["value"] - table["effect"]).iloc[0]
        if "rank" in table:
            # It shares the rank of a useless target, and else follows those that help.
            useless, helpful = table["rank"][costs == 0], table["rank"][costs < 0]
            following = max(helpful.max(), len(helpful)) + 1 if len(helpful) else 1
            none["rank"] = useless.min() if len(useless) else following
        table = pd.concat([table, pd.DataFrame(none, [NO_TARGET])]).rename_axis("target")
        costs = sign * table["effect"]
    defaults = {"rank": ranks(costs), "standard_error": 0.0, "worse": costs > 0, "contender": False}
    table = table.assign(**{name: value for name, value in defaults.items() if name not in table})
    flags = {name: table[name].eq(True) for name in ("worse", "contender")}
    table = table.assign(**flags).fillna({"standard_error": 0.0}).astype({"rank": int})
    return table.iloc[np.lexsort((costs, table["rank"]))]
