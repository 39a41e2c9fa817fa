"""Results in plain words, for the terminal, plots and the page."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from scm_evam.model.modularity import TITLES

if TYPE_CHECKING:
    import pandas as pd


SIGNED = ("effect", "own", "rest", "low", "high")


def for_people(ranking: "pd.DataFrame") -> "pd.DataFrame":
    """The columns that are worth reading, rank first."""
    hidden = {"rank", "worse", "value_error", "standard_error" * ranking.attrs["exact"]}
    hidden |= {"own", "rest"} if "p_best" in ranking else set()
    table = ranking[["rank", *(column for column in ranking if column not in hidden)]]
    if ranking["worse"].any():
        table = table.assign(**{"": ranking["worse"].map({True: "worse", False: ""})})
    return table


def footnotes(ranking: "pd.DataFrame") -> list[str]:
    """Sentences on the columns of `for_people`."""
    notes = ["The genes of that genotype are not counted as targets."] * bool(
        ranking.attrs["focal"]
    )
    if "p_best" not in ranking:
        split = "An effect is the change in the target's own count plus that in the rest."
        return notes + [split] * ("own" in ranking)
    notes += [
        f"Over {replicates(ranking)}, 95% of effects lie from low to high; "
        "p best is the chance of being best."
    ]
    if (r_hat := ranking.attrs.get("r_hat") or 0) > 1.1:
        notes.append(f"The draws have not converged (R-hat {r_hat:.2f}): intervals are rough.")
    return notes


def answer(ranking: "pd.DataFrame") -> list[str]:
    """Sentences on what to target, and what not to."""
    from scm_evam.model.genotypes import NO_TARGET  # `--help` does not wait for NumPy.

    about = ranking.attrs
    untreated, targets = ranking.loc[NO_TARGET], ranking.drop(NO_TARGET)
    sentences = []
    if "extinct" in ranking and untreated["extinct"] < 1 - 1e-9:
        lethal = targets.index[targets["extinct"] > 1 - 1e-9]
        if len(lethal):
            sentences.append(f"{action(ranking, listed(lethal, 'or'))} eliminates this tumour.")
            targets = targets.drop(lethal)
    helpful = targets[targets["rank"] < untreated["rank"]]
    if len(helpful):
        best = helpful[helpful["rank"] == helpful["rank"].min()]
        value = best["value"].iloc[0]
        tie = "tie" if about["exact"] else "cannot be told apart by this simulation"
        lead = listed(best.index) + f" {tie}" * (len(best) > 1)
        sentences.append(
            f"{'Best of the others' if sentences else 'Best target'}: {lead}. "
            f"{action(ranking, 'it' if len(best) == 1 else combination(best.index[0]))} "
            f"{'lowers' if about['direction'] == 'min' else 'raises'} the {about['description']} "
            f"{_change(untreated['value'], value)}."
        )
        if best.iloc[0].get("extinct", 0) > 0:
            sentences.append(
                f"Then {best['extinct'].iloc[0]:.1%} of tumours go extinct, which counts as no "
                "mutations and not as wild type."
            )
    elif len(targets) or not sentences:
        beyond = "" if about["exact"] else ", as far as this simulation can tell"
        sentences.append(f"No {'other ' * bool(sentences)}target does better than none{beyond}.")
    if targets["worse"].any():
        sentences.append(
            f"Worse than {no_target(ranking)}: {listed(targets.index[targets['worse']])}."
        )
    return sentences


def _change(before: float, after: float) -> str:
    """With as many digits as it takes to show a difference."""
    digits = next((d for d in range(4, 12) if f"{before:.{d}g}" != f"{after:.{d}g}"), 12)
    return f"from {before:.{digits}g} to {after:.{digits}g}"


def no_target(ranking: "pd.DataFrame") -> str:
    return "the given treatment alone" if ranking.attrs["treated"] else "no intervention"


def action(ranking: "pd.DataFrame", target: str) -> str:
    verb = "Killing" if ranking.attrs["kind"] == "kill" else "Inactivating"
    return f"{verb} {target}" + f" at time {ranking.attrs['at']:g}" * bool(ranking.attrs["at"])


def scale_of(ranking: "pd.DataFrame") -> str:
    about = ranking.attrs
    better = "lower" if about["direction"] == "min" else "higher"
    how = exactness(about["draws"], about["heuristic"])
    return f"{about['description']} ({better} is better; {how})"


def exactness(draws: int | None, heuristic: bool = False) -> str:
    how = "exact" if draws is None else f"from {draws:,} simulated tumours"
    return f"a heuristic for untimed models, {how}" if heuristic else how


def replicates(ranking: "pd.DataFrame") -> str:
    """What the intervals of a ranking come from."""
    source = "resamples" if ranking.attrs["uncertainty"] == "bootstrap" else "posterior draws"
    return f"{ranking.attrs['replicates']:,} {source}"


def facts(record: Mapping[str, object]) -> list[str]:
    """The single values of a record, such as a fit's."""
    return [
        f"{name.replace('_', ' ')}: {value:{'.6g' * isinstance(value, float)}}"
        for name, value in record.items()
        if isinstance(value, str | int | float)
    ]


def method_title(method: str) -> str:
    return TITLES.get(method, f"no model: {method}")


def number(value: float, signed: bool = False) -> str:
    if value != value:
        return "-"
    sign = "+" if signed else ""
    if value == 0:
        return "0"
    return f"{value:{sign}.4f}" if 1e-3 <= abs(value) < 1e6 else f"{value:{sign}.2e}"


def combination(target: str) -> str:
    return target.replace(", ", " + ")


def listed(targets: Sequence[str], conjunction: str = "and", most: int = 6) -> str:
    names = list(map(combination, targets))
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} {conjunction} {names[-1]}"
