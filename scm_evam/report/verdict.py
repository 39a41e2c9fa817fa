"""What a ranking allows us to say. The terminal, the plots and the report all say this."""

from collections.abc import Iterator

import pandas as pd

from scm_evam.analysis.by_stratum import RankingsByStratum
from scm_evam.analysis.results import Ranking
from scm_evam.analysis.verdict import near_best
from scm_evam.model.genotypes import NO_TARGET
from scm_evam.report import words

_CERTAIN = 1 - 1e-9
_MOST_DESCRIBED = 6
_CONVERGED = 1.1


def verdict(ranking: Ranking) -> list[str]:
    """Sentences on what to target and what not to, and then on what that rests on."""
    lethal = _lethal(ranking.table)
    sentences = []
    if lethal:
        sentences.append(
            f"{words.action(ranking, words.joined(lethal, 'or'))} eliminates this tumour."
        )
    if ranking.doubt:
        return [*sentences, f"No target can be recommended. {ranking.doubt}", *_premises(ranking)]
    sentences += [*_choice(ranking, lethal), *_harm(ranking), *_disagreements(ranking)]
    return [*sentences, *_premises(ranking), *_grounds(ranking), *words.followed(ranking.fit)]


def verdict_by_stratum(strata: RankingsByStratum) -> list[str]:
    """A sentence on each stratum, and one on whether their best targets differ."""
    rankings = {value: Ranking.from_frame(table) for value, table in strata.rankings.items()}
    if doubt := next(iter(rankings.values())).doubt:
        return [f"No target can be recommended. {doubt}"]
    sentences = [
        f"{strata.covariate} = {value}: {_in_brief(one)}." for value, one in rankings.items()
    ]
    if (chance := strata.p_best_differs) is None:
        firsts = [set(one.table.index[one.table["rank"] == 1]) for one in rankings.values()]
        subject = "One target" if set.intersection(*firsts) else "No one target"
        return [*sentences, f"{subject} comes first in every stratum, if the model is true."]
    if words.percent(chance) in ("0%", "100%"):  # The members are too few to show certainty.
        members = "every member" if chance > 0.5 else "no member"
        return [*sentences, f"The best target differs between the strata in {members}."]
    differs = (
        f"The chance that the best target differs between the strata is {words.percent(chance)}."
    )
    return [*sentences, differs]


def _in_brief(ranking: Ranking) -> str:
    if (best := ranking.best_target) is not None:
        effect = _effect(ranking, best)
        return f"the best target is {words.combination(best)}, with the effect {effect}"
    names = words.joined(_name(ranking, target) for target in ranking.contenders)
    return f"the contenders are {names}" if len(ranking.contenders) > 1 else f"{names} comes first"


def _premises(ranking: Ranking) -> Iterator[str]:
    if ranking.patients:
        yield f"The numbers are {ranking.patients}."
    if ranking.objective == "survival":
        yield words.SURVIVAL_AS_CAUSAL


def _lethal(table: pd.DataFrame) -> list[str]:
    if "extinct" not in table or table["extinct"][NO_TARGET] > _CERTAIN:
        return []
    return list(table.index[table["extinct"] > _CERTAIN])


def _choice(ranking: Ranking, lethal: list[str]) -> Iterator[str]:
    table = ranking.table
    contenders = [target for target in ranking.contenders if target not in lethal]
    others = table.drop([NO_TARGET, *lethal])
    if lethal and not contenders:
        yield from _runners_up(ranking, others)
    elif not contenders or not set(contenders) <= set(table.index):
        yield "This is part of a ranking, which does not show what is best."
    elif ranking.uncertainty and len(contenders) > 1:
        yield from _contest(ranking, contenders)
    elif NO_TARGET in contenders and (len(contenders) == 1 or not _helpful(ranking, others)):
        yield _nothing_helps(ranking, "other target" if lethal else "target")
    elif len(contenders) > 1:
        yield _near_tie(ranking, contenders)
    else:
        yield from _leader(
            ranking, contenders[0], "Best of the others" if lethal else "Best target"
        )


def _helpful(ranking: Ranking, targets: pd.DataFrame) -> list[str]:
    return list(targets.index[targets["rank"] < ranking.table["rank"][NO_TARGET]])


def _nothing_helps(ranking: Ranking, subject: str) -> str:
    sentence = f"No {subject} does better than none"
    if ranking.uncertainty and "p_best" in ranking.table:
        chance = words.percent(ranking.table["p_best"][NO_TARGET])
        return f"{sentence}. The chance that {words.no_target(ranking)} is best is {chance}."
    return f"{sentence}." if ranking.exact else f"{sentence}, as far as this simulation can tell."


def _leader(ranking: Ranking, target: str, title: str) -> Iterator[str]:
    row, name = ranking.table.loc[target], words.combination(target)
    if target == ranking.best_target:
        yield f"{title}: {name}. {_change(ranking, 'it', [target])}"
    else:  # It had no rival, or the table no longer proves that it beat them.
        yield _change(ranking, name, [target])
    if words.has_intervals(ranking) and target == ranking.best_target:
        yield _prospects(ranking, target)
    elif words.has_intervals(ranking):
        yield f"Its effect is {_effect(ranking, target)}."
    if row.get("extinct", 0) > 0:
        is_scored = ranking.objective in ("carries", "score", "survival")
        worth = "0" if is_scored else "no mutations and not as wild type"
        yield f"Then {row['extinct']:.1%} of tumours go extinct, which counts as {worth}."


def _near_tie(ranking: Ranking, targets: list[str]) -> str:
    if ranking.table["rank"][targets].nunique() > 1:
        tie = "are nearly tied"
    else:
        tie = "tie" if ranking.exact else "cannot be told apart by this simulation"
    names = words.joined(_name(ranking, target) for target in targets)
    return f"{names} {tie}. {_change(ranking, 'one of them', targets)}"


def _runners_up(ranking: Ranking, others: pd.DataFrame) -> Iterator[str]:
    """The contenders all end the tumour, so the ranking has not weighed the rest as rivals."""
    helpful = _helpful(ranking, others)
    if not helpful:
        if len(others):
            yield "No other target does better than none."
        return
    rivals = others.loc[helpful]
    close = near_best(-rivals["effect"].abs().to_numpy()) | (rivals["rank"] == rivals["rank"].min())
    leaders = list(rivals.index[close])
    if ranking.uncertainty:
        described = (f"{target} has {_effect(ranking, target)}" for target in helpful[:3])
        yield f"Of the others' effects, {words.joined(described)}."
    elif len(leaders) > 1:
        yield f"Of the others, {_near_tie(ranking, leaders)}"
    else:
        yield f"Best of the others: {words.joined(leaders)}. {_change(ranking, 'it', leaders)}"


def _contest(ranking: Ranking, contenders: list[str]) -> Iterator[str]:
    if "p_best" in ranking.table:
        contenders = sorted(contenders, key=lambda target: -ranking.table["p_best"][target])
    names = words.joined(_name(ranking, target) for target in contenders)
    yield f"No target stands out. The contenders are {names}."
    if words.has_intervals(ranking):
        yield from (_prospects(ranking, target) for target in contenders[:_MOST_DESCRIBED])


def _name(ranking: Ranking, target: str) -> str:
    return words.no_target(ranking) if target == NO_TARGET else words.combination(target)


def _prospects(ranking: Ranking, target: str) -> str:
    facts = []
    if "p_best" in ranking.table:
        chance = words.percent(ranking.table["p_best"][target])
        # Members that all agree are too few to show certainty.
        facts.append(
            "best in every member" if chance == "100%" else f"{chance} chance of being best"
        )
    if target == NO_TARGET:
        return f"{words.no_target(ranking).capitalize()}: {', '.join(facts) or 'no effect'}."
    facts.append(f"effect {_effect(ranking, target)}")
    return f"{words.combination(target)}: {', '.join(facts)}."


def _effect(ranking: Ranking, target: str) -> str:
    def signed(column: str) -> str:
        value = ranking.table[column][target]
        return f"{value:+.3g}" if value else "0"

    if not words.has_intervals(ranking):
        return signed("effect")
    return f"{signed('effect')} (95% interval {signed('low')} to {signed('high')})"


def _change(ranking: Ranking, subject: str, targets: list[str]) -> str:
    """With as many digits as it takes to show a difference."""
    before, after = ranking.table["value"][NO_TARGET], ranking.table["value"][targets]
    first = after.iloc[0]
    digits = next((d for d in range(4, 12) if f"{before:.{d}g}" != f"{first:.{d}g}"), 12)
    least, most = f"{after.min():.{digits}g}", f"{after.max():.{digits}g}"
    reached = least if least == most else f"between {least} and {most}"
    verb = "lowers" if first < before else "raises"
    return (
        f"{words.action(ranking, subject)} {verb} the {ranking.description} "
        f"from {before:.{digits}g} to {reached}."
    )


def _harm(ranking: Ranking) -> Iterator[str]:
    marks = words.harm(ranking)
    for mark, targets in sorted(marks.index.groupby(marks).items(), reverse=True):
        if mark:
            yield f"{mark.capitalize()} than {words.no_target(ranking)}: {words.joined(targets)}."


def _disagreements(ranking: Ranking) -> Iterator[str]:
    for one in ranking.disagreements:
        yield (
            f"Families that fit about equally well disagree on {words.combination(one.target)}: "
            f"targeting it helps under {words.joined(one.helps)}, and harms under "
            f"{words.joined(one.harms)}."
        )


def _grounds(ranking: Ranking) -> Iterator[str]:
    if ranking.uncertainty in (None, "survival"):
        if ranking.uncertainty:
            yield "The intervals show only how uncertain the hazard ratios are."
        yield "This takes the model as true; another that fits as well may give another order."
        return
    basis = f"The numbers come from all {words.replicates(ranking)}"
    shares = [f"{title} ({words.percent(weight)})" for title, weight in ranking.support.items()]
    if ranking.uncertainty != "ensemble":
        family = f"the family {words.joined(ranking.support)}" if shares else "their family"
        yield f"{basis}, and take {family} as right."
    else:
        yield f"{basis} of the ensemble."
        if shares:
            lead = "Families that the data support" if ranking.fit else "Its families"
            yield f"{lead}, by weight: {words.joined(shares, most=12)}."
    if ranking.uncertainty == "posterior" and (ranking.r_hat or 0) > _CONVERGED:
        yield f"The draws have not converged (R-hat {ranking.r_hat:.2f}): intervals are rough."
