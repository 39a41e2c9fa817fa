"""The four kinds of result that `rank` has, each on its way to the output."""

from typing import TYPE_CHECKING

import scm_evam as se
from scm_evam.cli.output import ROWS_KEPT, Output, note_cut
from scm_evam.cli.terminal import say, show_table
from scm_evam.report import words

if TYPE_CHECKING:
    from scm_evam.analysis.question import Question
    from scm_evam.fitting.agreement import Agreement
    from scm_evam.workflow.analysing import Analysis


def deliver_ranking(heading: str, analysis: "Analysis", output: Output) -> None:
    ranking, rivals = analysis.ranking, words.of_rivals(analysis.ranking)

    def show() -> None:
        say(f"{heading}\nThe {words.scale_of(ranking)}\n")
        show_table(words.for_people(rivals), words.SIGNED)
        say("\n" + "\n".join([*_verdict(analysis), *words.footnotes(rivals)]))

    output.deliver(ranking.table, show, *([] if output.for_people else _caveats(analysis)))
    output.draw(lambda: se.plot_ranking(ranking.to_frame()))


def deliver_by_stratum(heading: str, analysis: "Analysis", output: Output) -> None:
    from scm_evam.report.verdict import verdict_by_stratum

    ranking, strata = analysis.ranking, analysis.by_stratum
    assert strata is not None

    def show() -> None:
        say(f"{heading}\nThe effect on the {words.scale_of(ranking)}, by {strata.covariate}\n")
        show_table(words.side_by_side(strata, words.of_rivals(ranking)))
        say("\n* marks a contender. -o FILE writes every interval.\n")
        say("\n".join(verdict_by_stratum(strata)))
        say("\nFor all the patients together:\n" + "\n".join(_verdict(analysis)))

    output.deliver(strata.to_frame(), show, *([] if output.for_people else _caveats(analysis)))
    output.draw(lambda: se.plot_ranking(strata))


def _verdict(analysis: "Analysis") -> list[str]:
    from scm_evam.report.patient import Patient
    from scm_evam.report.verdict import verdict

    patient = Patient.of(analysis)
    of_patient = [*patient.cautions, *patient.sentences] if patient else []
    return [*of_patient, *verdict(analysis.ranking)]


def _caveats(analysis: "Analysis") -> list[str]:
    """What the verdict tells people, for results that go to a file or a program."""
    from scm_evam.analysis.competing_clones import able_to_grow
    from scm_evam.report.patient import Patient
    from scm_evam.report.verdict import cautions, foregone

    ranking, patient = analysis.ranking, Patient.of(analysis)
    doubt = [f"Caution: {ranking.doubt}"] if ranking.doubt else []
    of_patient = [*patient.cautions, *foregone(ranking)] if patient else []
    model = able_to_grow(analysis.model, population := analysis.question.population)
    return [*words.from_members(model, population), *doubt, *of_patient, *cautions(ranking)]


def deliver_policy(heading: str, model: "se.SCM", question: "Question", output: Output) -> None:
    from scm_evam.analysis.comparison import MOST_ROWS

    best = se.best_policy(
        model,
        question.objective,
        focal=question.focal,
        weights=question.weights,
        survival=question.survival,
        targets=question.targets,
        direction=question.direction,
        start=question.start,
    )
    table = best.table(15 if output.for_people else MOST_ROWS + 1)
    if len(table) > MOST_ROWS:
        table = table.head(ROWS_KEPT)
        note_cut(ROWS_KEPT)

    def show() -> None:
        say(f"{heading}\nThe gene to block in the genotypes that matter most (exact)\n")
        show_table(table)
        say(f"\n{best.summary()}")
        say(
            "Importance is the chance that a genotype is reached, times what the block gains there."
        )

    caveats = words.from_best(model, "The policy and its numbers")
    if question.survival is not None:
        caveats.append(words.SURVIVAL_AS_CAUSAL)
    output.deliver(table, show, *caveats, *words.doubts(model))
    output.draw(
        lambda: se.plot_paths(model, model.best.intervene(best.intervention), start=question.start)
    )


def deliver_agreement(agreement: "Agreement", output: Output) -> None:
    """The table has a row for each method and target, with that method's τ against each method."""
    import pandas as pd

    from scm_evam.analysis.results import Ranking

    rankings = {method: Ranking.from_frame(table) for method, table in agreement.rankings.items()}
    tables = {
        method: table.assign(**agreement.tau.loc[method].add_prefix("tau_"))
        for method, table in agreement.rankings.items()
    }

    def show() -> None:
        description = next(iter(rankings.values())).description
        say(f"Each method's rank of the targets, by the {description}\n")
        show_table(agreement.ranks)
        say("\nHow far the methods agree (Kendall's tau: 1 is the same order, 0 unrelated)\n")
        show_table(agreement.tau.rename_axis("method"))

    doubts = [f"{method}: {one.doubt}" for method, one in rankings.items() if one.doubt]
    if next(iter(rankings.values())).objective == "survival":
        doubts.append(words.SURVIVAL_AS_CAUSAL)
    output.deliver(pd.concat(tables, names=["method"]), show, *doubts)
    output.draw(lambda: se.plot_ranking(agreement))
