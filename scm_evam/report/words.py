"""A ranking's answer in plain words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from scm_evam.model.genotypes import NO_TARGET

if TYPE_CHECKING:
    import pandas as pd


def answer(ranking: "pd.DataFrame") -> list[str]:
    """Sentences on what to target, and what not to."""
    about = ranking.attrs
    verb = "Killing" if about["kind"] == "kill" else "Inactivating"
    when = f" at time {about['at']:g}" if about["at"] else ""
    untreated, targets = ranking.loc[NO_TARGET], ranking.drop(NO_TARGET)
    sentences = []
    if "extinct" in ranking and untreated["extinct"] < 1 - 1e-9:
        lethal = targets.index[targets["extinct"] > 1 - 1e-9]
        if len(lethal):
            sentences.append(f"{verb} {_listed(lethal, 'or')}{when} eliminates this tumour.")
            targets = targets.drop(lethal)
    helpful = targets[targets["rank"] < untreated["rank"]]
    if len(helpful):
        best = helpful[helpful["rank"] == helpful["rank"].min()]
        value = best["value"].iloc[0]
        tie = "tie" if about["exact"] else "cannot be told apart by this simulation"
        lead = f"{_listed(best.index, 'and')} {tie}" if len(best) > 1 else _listed(best.index, "")
        sentences.append(
            f"{'Best of the others' if sentences else 'Best target'}: {lead}. "
            f"{verb} {'it' if len(best) == 1 else _listed(best.index[:1], '')}{when} "
            f"{'lowers' if about['direction'] == 'min' else 'raises'} the {about['description']} "
            f"from {untreated['value']:.4g} to {value:.4g}."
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
            f"Worse than no intervention: {_listed(targets.index[targets['worse']], 'and')}."
        )
    return sentences


def _listed(targets: Sequence[str], conjunction: str, most: int = 6) -> str:
    names = [target.replace(", ", " + ") for target in targets]
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} {conjunction} {names[-1]}"
