"""What a ranking allows us to say. The terminal, the plots and the report all say this."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from scm_evam.analysis.by_stratum import RankingsByStratum
from scm_evam.analysis.results import Ranking
from scm_evam.model.genotypes import NO_TARGET, names_in
from scm_evam.report import words

if TYPE_CHECKING:
    from scm_evam.workflow.competition import Competition

_MOST_DESCRIBED = 4
_CONVERGED = 1.1
_FEW = 0.1  # Mutations in a tumour, on average.


def verdict(ranking: Ranking) -> list[str]:
    """Sentences on what to target and what not to, and then on what that rests on."""
    return [*answer(ranking), *cautions(ranking), *grounds(ranking)]


def answer(ranking: Ranking) -> list[str]:
    """What to target, and what not to."""
    ranking = words.of_rivals(ranking)
    if ranking.doubt:
        return [f"No target can be recommended. {ranking.doubt}", *foregone(ranking)]
    return [*_choice(ranking), *harm(ranking), *foregone(ranking)]


def cautions(ranking: Ranking) -> list[str]:
    """Reasons to trust the answer less than its intervals suggest."""
    sentences = [] if ranking.doubt else list(disagreements(words.of_rivals(ranking)))
    # Of few draws, R-hat is well above 1 by chance alone.
    converged = max(_CONVERGED, 1 + 10 / (ranking.replicates or math.inf))
    if ranking.uncertainty == "posterior" and (ranking.r_hat or 0) > converged:
        sentences.append(
            f"The draws have not converged (R-hat {ranking.r_hat:.2f}): intervals are rough."
        )
    if ranking.objective == "survival":
        sentences.append(words.SURVIVAL_AS_CAUSAL)
    of_the_fit = [*words.lineage(ranking.fit, ranking.objective), *words.shortfalls(ranking.fit)]
    return [*sentences, *too_early(ranking), *of_the_fit]


def too_early(ranking: Ranking) -> Iterator[str]:
    mean = ranking.table["value"][NO_TARGET]
    can_mutate = mean > 0 or ranking.population
    if ranking.objective == "mutations" and not ranking.treated and can_mutate and mean < _FEW:
        yield (
            "Over nine tumours in ten are sampled before any mutation. The order may differ at a "
            "later time of sampling."
        )


def grounds(ranking: Ranking) -> list[str]:
    """Whom the numbers are about, and which models they come from."""
    patients = [f"The numbers are {ranking.patients}."] if ranking.patients else []
    clones = [f"Clones compete: {ranking.population}."] if ranking.population else []
    return [*patients, *clones, *(() if ranking.doubt else _models(ranking))]


def beside(ranking: Ranking, main: Ranking) -> str:
    """What another aim makes of the main ranking's choice."""
    if is_flat(ranking):
        return f"No target changes the {ranking.description}."
    if ranking.doubt:
        return "No target can be recommended for this aim either."
    sentence = f"If the aim is {words.aim(ranking)}, {_in_brief(ranking)}"
    chosen = [target for target in main.contenders if target in ranking.table.index]
    if set(chosen) == set(ranking.contenders) and not is_flat(main):
        return f"{sentence} too."
    if not chosen or is_flat(main):
        return f"{sentence}."
    marks, main_marks = words.harm(ranking), words.harm(main)
    shared = [t for t in likeliest_first(ranking) if t in chosen and not marks[t] + main_marks[t]]
    if shared:
        names = words.joined((_name(main, target) for target in shared), "or")
        return f"{sentence}. So {names} may serve both aims."
    harmful = [target for target in chosen if marks[target] == "worse"]
    harms = f": by this one, hitting {words.joined(harmful, 'or')} does harm" if harmful else ""
    return f"{sentence}. So the choice depends on the aim{harms}."


def when_clones_compete(competition: "Competition", ranking: Ranking) -> str:
    """Whether the contenders stay the same."""
    leaders, overtaking, contenders = (
        words.joined(_name(ranking, target) for target in targets or competition.leaders)
        for targets in (competition.leaders, competition.overtaking, competition.contenders)
    )
    if competition.stay_the_same is None:
        return (
            f"When clones compete, the simulation cannot tell {leaders} apart, so it cannot say "
            "whether the contenders stay the same."
        )
    if competition.stay_the_same:
        return f"When clones compete, the best is still among the contenders, with {leaders} ahead."
    return f"When clones compete, the answer changes: {overtaking} would beat {contenders}."


def is_flat(ranking: Ranking) -> bool:
    """Whether there are targets, and none makes any difference."""
    columns = ["effect", "low", "high"] if ranking.exact else ["effect"]
    return len(ranking.table) > 1 and not ranking.table.filter(columns).any(axis=None)


def verdict_by_stratum(strata: RankingsByStratum) -> list[str]:
    """A sentence on each stratum, and one on whether their best targets differ."""
    rankings = {
        value: words.of_rivals(Ranking.from_frame(table))
        for value, table in strata.rankings.items()
    }
    if doubt := next(iter(rankings.values())).doubt:
        return [f"No target can be recommended. {doubt}"]
    sentences = [
        f"{strata.covariate} = {value}: {_in_stratum(one)}." for value, one in rankings.items()
    ]
    if (chance := strata.p_best_differs) is None:
        firsts = [set(one.table.index[one.table["rank"] == 1]) for one in rankings.values()]
        subject = "One target" if set.intersection(*firsts) else "No one target"
        return [*sentences, f"{subject} comes first in every stratum, if the model is true."]
    if words.percent(chance) in ("0%", "100%"):  # The members are too few to show certainty.
        members = "every member" if chance > 0.5 else "no member"
        differs = f"The best target differs between the strata in {members}."
    else:
        share = words.percent(chance)
        differs = f"The chance that the best target differs between the strata is {share}."
    first, *others = rankings.values()
    shared = [t for t in likeliest_first(first) if all(t in one.contenders for one in others)]
    if shared and chance > 0.5:
        names = words.joined((_name(first, target) for target in shared), "or")
        differs += f" But no stratum rules out {names}, so the data do not show where it differs."
    return [*sentences, differs]


def _in_stratum(ranking: Ranking) -> str:
    if (best := ranking.best_target) is None:
        return _in_brief(ranking)
    return f"the best target is {words.combination(best)}, with the effect {_effect(ranking, best)}"


def _in_brief(ranking: Ranking) -> str:
    if is_flat(ranking):
        return "no target makes a difference"
    if ranking.contenders == (NO_TARGET,):
        return "no target does better than none"
    names = words.joined(_name(ranking, target) for target in likeliest_first(ranking))
    return f"the contenders are {names}" if len(ranking.contenders) > 1 else f"{names} comes first"


def foregone(ranking: Ranking) -> Iterator[str]:
    hit = {gene for target in ranking.foregone for gene in names_in(target)}
    if had := [gene for gene in names_in(ranking.start or ()) if gene in hit]:
        yield (
            f"{words.action(ranking, words.joined(had, 'or'))} eliminates this tumour by "
            "definition, so the choice is among the genes that it lacks."
        )


def _choice(ranking: Ranking) -> Iterator[str]:
    table, contenders = ranking.table, list(ranking.contenders)
    if "extinct" in table and words.percent(table["extinct"][NO_TARGET]) == "100%":
        yield "The given treatment alone eliminates this tumour."
    elif is_flat(ranking):
        value, note = table["value"][NO_TARGET], "" if ranking.exact else " in this simulation"
        yield f"No target does better than none: the {ranking.description} stays {value:.4g}{note}."
    elif ranking.foregone and len(table) == 1:
        yield "There is no gene left to block."
    elif not contenders or not set(contenders) <= set(table.index):
        yield "This is part of a ranking, which does not show what is best."
    elif ranking.uncertainty and len(_groups(ranking)) > 1:
        yield from _contest(ranking)
    elif NO_TARGET in contenders and (len(contenders) == 1 or table["rank"][NO_TARGET] == 1):
        yield _nothing_helps(ranking)
    elif len(contenders) > 1:
        yield _near_tie(ranking, contenders)
        if words.has_intervals(ranking):
            yield _prospects(ranking, contenders)
    else:
        yield from _leader(ranking, contenders[0])


def likeliest_first(ranking: Ranking) -> list[str]:
    if "p_best" not in ranking.table:
        return list(ranking.contenders)
    chances = words.chances(ranking)
    return sorted(ranking.contenders, key=lambda target: -chances[target])


def _groups(ranking: Ranking) -> list[tuple[str, ...]]:
    """The contenders, with those that tie in every member taken together."""
    tied = {target: tuple(group) for group in ranking.ties for target in group}
    return list(dict.fromkeys(tied.get(one, (one,)) for one in likeliest_first(ranking)))


def _nothing_helps(ranking: Ranking) -> str:
    sentence = "No target does better than none"
    if ranking.uncertainty and "p_best" in ranking.table:
        chance = words.percent(words.chances(ranking)[NO_TARGET])
        return f"{sentence}. The chance that {words.no_target(ranking)} is best is {chance}."
    return f"{sentence}." if ranking.exact else f"{sentence}, as far as this simulation can tell."


def _leader(ranking: Ranking, target: str) -> Iterator[str]:
    row, name = ranking.table.loc[target], words.combination(target)
    if target == ranking.best_target:
        title = "Best gene to block" if ranking.foregone else "Best target"
        yield f"{title}: {name}. {_change(ranking, 'it', [target])}"
    else:  # It had no rival, or the table no longer proves that it beat them.
        yield _change(ranking, name, [target])
    if words.has_intervals(ranking) and target == ranking.best_target:
        yield _prospects(ranking, [target])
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


def _contest(ranking: Ranking) -> Iterator[str]:
    names = words.joined(_name(ranking, target) for target in likeliest_first(ranking))
    yield f"No target stands out. The contenders are {names}."
    if words.has_intervals(ranking):
        yield from (_prospects(ranking, group) for group in _groups(ranking)[:_MOST_DESCRIBED])


def _name(ranking: Ranking, target: str) -> str:
    return words.no_target(ranking) if target == NO_TARGET else words.combination(target)


def _prospects(ranking: Ranking, tied: Sequence[str]) -> str:
    facts = ["always tied"] if len(tied) > 1 else []
    if "p_best" in ranking.table:
        chance = words.percent(words.chances(ranking)[tied[0]])
        # Members that all agree are too few to show certainty.
        facts.append(
            "best in every member" if chance == "100%" else f"{chance} chance of being best"
        )
    if NO_TARGET not in tied:
        facts.append(f"effect {_effect(ranking, tied[0])}")
    none = [words.no_target(ranking).capitalize()] if NO_TARGET in tied else []
    names = words.joined([*none, *(target for target in tied if target != NO_TARGET)])
    return f"{names}: {', '.join(facts) or 'no effect'}."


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


def harm(ranking: Ranking) -> Iterator[str]:
    """The worst come first, so that a list that is cut short hides only the mildest."""
    marks = words.harm(ranking)[::-1]
    for mark, targets in sorted(marks.index.groupby(marks).items(), reverse=True):
        if mark:
            yield f"{mark.capitalize()} than {words.no_target(ranking)}: {words.joined(targets)}."


def disagreements(ranking: Ranking) -> Iterator[str]:
    for one in ranking.disagreements:
        yield (
            f"Families that fit about equally well disagree on {words.combination(one.target)}: "
            f"targeting it helps under {words.joined(one.helps)}, and harms under "
            f"{words.joined(one.harms)}."
        )


def _models(ranking: Ranking) -> Iterator[str]:
    if ranking.uncertainty in (None, "survival"):
        if ranking.uncertainty:
            yield "The intervals show only how uncertain the hazard ratios are."
        yield "This takes the model as true; another that fits as well may give another order."
        return
    shares = [f"{title} ({words.percent(weight)})" for title, weight in ranking.support.items()]
    if ranking.uncertainty != "ensemble":
        family = f"the family {words.joined(ranking.support)}" if shares else "their family"
        yield f"The numbers come from all {words.replicates(ranking)}, and take {family} as right."
    else:
        yield words.of_the_ensemble(ranking.replicates, ranking.population)
        if shares and not ranking.population:
            lead = "Families that the data support" if ranking.fit else "Its families"
            yield f"{lead}, by weight: {words.joined(shares, most=12)}."
