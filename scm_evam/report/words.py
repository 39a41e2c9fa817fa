"""Results in plain words, for the terminal, plots and the page. `--help` waits for this file."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from scm_evam.model.errors import counted
from scm_evam.model.modularity import TITLES

if TYPE_CHECKING:
    import pandas as pd

    from scm_evam.analysis.by_stratum import RankingsByStratum
    from scm_evam.analysis.results import Ranking
    from scm_evam.model.fit_record import FitRecord
    from scm_evam.model.scm import SCM

MEAN = "mean number of mutations"
SIGNED = ("effect", "own", "rest", "low", "high")
SURVIVAL_AS_CAUSAL = (
    "This takes the genes' association with survival as causal: a gene that only marks a worse "
    "disease will look like a good target."
)
ORDER = (
    "Of trees and pairs, a share is of those that gain the gene, and “A → B” means that B is "
    "gained in a lineage that has A. Trees with no mutation are left out."
)
_TOLD_IN_WORDS = ("doubt", "lineage", "inferred_ancestors")
_MEMBERS = {"bootstrap": "resample", "posterior": "posterior draw", "survival": "draw"}


def of_rivals(ranking: "Ranking") -> "Ranking":
    """Without the targets that win by definition, which `foregone` still names."""
    if ranking.of_the_rest is not None:
        return replace(ranking.of_the_rest, foregone=ranking.foregone)
    if (left_in := ranking.table.index.isin(ranking.foregone)).any():  # In a slice of a table.
        return replace(ranking, table=ranking.table[~left_in], contenders=(), best_target=None)
    return ranking


def chances(ranking: "Ranking") -> "pd.Series":
    """Each target's chance of being best. Those that always tie are best together."""
    shared = ranking.table["p_best"].copy()
    for group in ranking.ties:
        rows = shared.index.isin(group)
        shared[rows] = min(shared[rows].sum(), 1)
    return shared


def chance_in_a_cell(chance: float) -> str:
    """The members are too few to show that anything is certain."""
    share = percent(min(max(chance, 1e-3), 0.999)).replace("under ", "<")
    return share.replace("over ", ">")


def with_ranges(ranking: "Ranking") -> "pd.DataFrame":
    """The table, with the 95% intervals of its members, or else of its simulation."""
    table, margin = ranking.table, 1.96 * ranking.table["standard_error"]
    if has_intervals(ranking):
        return table
    return table.assign(low=table["effect"] - margin, high=table["effect"] + margin)


def for_people(ranking: "Ranking") -> "pd.DataFrame":
    """The columns that are worth reading, rank first, and a last one of marks."""
    table = ranking.table.copy()
    hidden = {"rank", "worse", "contender", "value_error"}
    if "p_best" in table:
        table["p_best"] = chances(ranking)
    if "extinct" in table and not table["extinct"].any():
        hidden.add("extinct")
    if ranking.exact or has_intervals(ranking):
        hidden.add("standard_error")
    if has_intervals(ranking):
        hidden |= {"own", "rest"}
    if ranking.doubt:
        hidden.add("p_best")
    shown = table[["rank", *(column for column in table if column not in hidden)]]
    marks = harm(ranking)
    if len(ranking.contenders) > 1 and not ranking.doubt:
        marks = marks.mask(table["contender"], "contender")
    return shown.assign(**{"": marks}) if any(marks) else shown


def side_by_side(strata: "RankingsByStratum", overall: "Ranking") -> "pd.DataFrame":
    """The effects in each stratum and in all of them, with a star for a contender."""
    from scm_evam.analysis.results import Ranking

    effects = strata.effects.drop(list(overall.foregone))
    tables = {
        f"{value} ({percent(strata.shares[value])})": of_rivals(Ranking.from_frame(table)).table
        for value, table in strata.rankings.items()
    }
    columns = {
        title: table["effect"].map(lambda effect: f"{effect:+.3f}" if abs(effect) >= 5e-4 else "0")
        + (table["contender"] & (overall.doubt is None)).map({True: " *", False: ""})
        for title, table in (tables | {"all": overall.table}).items()
    }
    return effects[[]].assign(**columns)


def harm(ranking: "Ranking") -> "pd.Series":
    """For each target "worse", "perhaps worse" if its interval reaches 0, or no words."""
    table = ranking.table
    marks = table["worse"].map({True: "worse", False: ""})
    if not has_intervals(ranking):
        return marks
    return marks.mask(table["worse"] & (table["low"] <= 0) & (table["high"] >= 0), "perhaps worse")


def has_intervals(ranking: "Ranking") -> bool:
    return "low" in ranking.table and "high" in ranking.table


def footnotes(ranking: "Ranking") -> list[str]:
    """Sentences on the columns of `for_people`."""
    notes = []
    if ranking.focal and not set(ranking.focal.split(", ")) & set(ranking.table.index):
        notes.append("Those genes are not counted as targets, since they would win trivially.")
    if has_intervals(ranking):
        chance = "" if ranking.doubt else "; p best is the chance of being best"
        notes.append(f"The effect's 95% interval runs from low to high{chance}.")
        if chance and any(chances(ranking)[list(group)].any() for group in ranking.ties):
            notes.append("Targets that always tie are best together, and share one chance.")
    elif "own" in ranking.table:
        notes.append("An effect is the change in the target's own count plus that in the rest.")
    return notes


def from_members(model: "SCM", population: object = None) -> list[str]:
    """A sentence on where an ensemble's numbers come from; none for a single model."""
    return [] if model.best is model else [of_the_ensemble(len(model.members), population)]


def of_the_ensemble(members: int | None, population: object) -> str:
    """A population leaves out the members that have no fitness."""
    count = counted(members, "member") if members else "members"
    if population:
        return f"The numbers come from the ensemble's fitness landscapes alone ({count})."
    return f"The numbers come from all {count} of the ensemble."


def mean_time(model: "SCM") -> float:
    """About when tumours are sampled. It is 1, unless the model has a unit from its data."""
    law = model.best.clock.sampling_law
    return float(f"{law.mean:.2g}") if law else 1.0


def when_sampled(model: "SCM", time: Any = None) -> str | None:
    """None if that is as usual, at a random time of mean 1."""
    if time is None:
        mean = mean_time(model)
        return None if mean == 1 else f"at random times of mean {mean:g}, in the unit of the data"
    if hasattr(time, "dist"):
        arguments = [*time.args, *time.kwds.items()]
        texts = (f"{a[0]}={a[1]:g}" if isinstance(a, tuple) else f"{a:g}" for a in arguments)
        return f"at {time.dist.name}({', '.join(texts)})"
    if isinstance(time, str):
        return "in the long run"
    times = ", ".join(f"{t:g}" for t in (time if isinstance(time, Iterable) else [time]))
    return f"after step {times}" if model.clock.counts_steps else f"at {times}"


def from_best(model: "SCM", subject: str) -> list[str]:
    """A sentence on where an ensemble's structure comes from; none for a single model."""
    if model.best is model:
        return []
    return [f"{subject} come from the ensemble's best model ({model.best.title}) alone."]


def doubts(model: "SCM") -> list[str]:
    doubt = [f"Caution: {model.fit.doubt}"] if model.fit and model.fit.doubt else []
    return [*doubt, *lineage(model.fit), *shortfalls(model.fit)]


def shortfalls(record: "FitRecord | None") -> list[str]:
    """Sentences on a fit that stopped early, or that cut its most mutated samples short."""
    if record is None:
        return []
    sentences = [] if record.converged else ["The fit did not converge, so its numbers may be off."]
    if most := record.details.get("mutations_followed"):
        sentences.append(
            f"Samples with more than {most} mutations were followed only until they had {most}."
        )
    if record.details.get("states_followed"):
        sentences.append("The largest trees or pairs were followed only in part.")
    return sentences


def lineage(record: "FitRecord | None", objective: str | None = None) -> list[str]:
    """Sentences on a fit to trees or to a phylogeny."""
    notes = {
        "inferred_ancestors": "The ancestors on the phylogeny were inferred, not observed, and the "
        "fit takes them as known.",
        "lineage": "The rates are those of one lineage of cells, which has fewer mutations than a "
        "whole tumour, and may have none.",
    }
    if objective == "subclones":
        notes["lineage"] = "Tumours with no mutation count too, so observed trees are larger."
    return [note for name, note in notes.items() if record and record.details.get(name)]


def no_target(ranking: "Ranking") -> str:
    return "the given treatment alone" if ranking.treated else "no intervention"


def aim(ranking: "Ranking") -> str:
    """What the ranking is after, as in "fewer mutations"."""
    aims = {
        ("mutations", "min"): "fewer mutations",
        ("subclones", "min"): "fewer subclones",
        ("survival", "min"): "longer survival",
        ("wild_type", "max"): "more tumours with no mutation",
        ("carries", "min"): f"fewer tumours with {combination(ranking.focal or '')}",
    }
    way = "lower" if ranking.direction == "min" else "higher"
    return aims.get((str(ranking.objective), ranking.direction), f"a {way} {ranking.description}")


def action(ranking: "Ranking", target: str) -> str:
    verb = {"kill": "Killing", "inactivate": "Inactivating", None: "Targeting"}[ranking.kind]
    return f"{verb} {target} at time {ranking.at:g}" if ranking.at else f"{verb} {target}"


def scale_of(ranking: "Ranking") -> str:
    better = "lower" if ranking.direction == "min" else "higher"
    how = exactness(ranking.exact, ranking.draws, ranking.heuristic)
    if ranking.exact and ranking.uncertainty not in (None, "survival"):
        how += " for each member"
    return f"{ranking.description} ({better} is better; {how})"


def exactness(exact: bool, draws: int | None, heuristic: bool) -> str:
    simulated = f"from {draws:,} simulated tumours" if draws else "simulated"
    how = "exact" if exact else simulated
    return f"a heuristic for untimed models, {how}" if heuristic else how


def replicates(ranking: "Ranking") -> str:
    """What the intervals of a ranking come from."""
    noun = _MEMBERS.get(ranking.uncertainty or "", "member")
    return counted(ranking.replicates, noun) if ranking.replicates else f"{noun}s"


def facts(record: "FitRecord") -> list[str]:
    """The single values in the record of a fit. Those that have a sentence are left out."""
    return [
        f"{name.replace('_', ' ')}: {format(value, '.6g') if isinstance(value, float) else value}"
        for name, value in {**record.options, **record.as_info()}.items()
        if isinstance(value, str | int | float) and name not in _TOLD_IN_WORDS
    ]


def telling_rows(check: "pd.DataFrame", top: int) -> "pd.DataFrame":
    """The rows of a check that are furthest off, in their own order and labelled in words."""
    rows = check.reset_index()
    is_idle = (rows["kind"] == "mutations") & (rows[["observed", "predicted"]].max(axis=1) < 0.005)
    rows = rows[~is_idle]
    badness = (rows["observed"] - rows["predicted"]).abs() + rows["gross"]
    place = badness.groupby(rows["kind"]).rank(method="first", ascending=False)
    rows = rows[place * (1 + (rows["kind"] == "pair")) <= top]
    labels = [
        counted(int(item), "mutation") if kind == "mutations" else combination(item)
        for kind, item in zip(rows["kind"], rows["item"], strict=True)
    ]
    rows = rows.assign(item=labels)
    # Of several kinds of data, each has a mean, whose label ends in that kind.
    kinds = rows["item"].str.extract(r"( \(\w+\))$", expand=False).fillna("")
    rows.loc[rows["kind"] == "mean", "item"] = MEAN + kinds
    return rows.set_index("item").rename_axis("tumours with")


def method_title(method: str) -> str:
    titles = {**TITLES, "auto": "ensemble", "reversible": "reversible MHN"}
    return titles.get(method, f"no model: {method}")


def number(value: float, signed: bool = False, decimals: int = 4) -> str:
    if value != value:
        return "-"
    sign = "+" if signed else ""
    if value == 0:
        return "0"
    return f"{value:{sign}.{decimals}f}" if 1e-3 <= abs(value) < 1e6 else f"{value:{sign}.2e}"


def to_scale(value: float, scale: float, signed: bool = False) -> str:
    """With the decimals that show three digits of `scale`, and at least three."""
    decimals = max(3, 2 - math.floor(math.log10(scale or 1)))
    if decimals > 6 or value != value:
        return number(value, signed)
    return f"{value:{'+' if signed else ''}.{decimals}f}" if round(value, decimals) else "0"


def fine_percent(share: float) -> str:
    """To a tenth of a percent, and what is rarer than that to one digit."""
    return f"{share:.1%}" if share >= 1e-3 else f"{100 * round(share, 12):.1g}%"


def percent(share: float) -> str:
    """Whole percents, in which only certainty is 0% or 100%."""
    if 0 < share <= 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def combination(target: str) -> str:
    return target.replace(", ", " + ")


def joined(items: Iterable[str], conjunction: str = "and", most: int = 6) -> str:
    names = list(map(combination, items))
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} {conjunction} {names[-1]}"
