"""The three kinds of result that `rank` has, each on its way to the output."""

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
    from scm_evam.report.verdict import verdict

    ranking, model = analysis.ranking, analysis.model

    def show() -> None:
        say(f"{heading}\nThe {words.scale_of(ranking)}\n")
        show_table(words.for_people(ranking), words.SIGNED)
        say("\n" + "\n".join([*verdict(ranking), *words.footnotes(ranking)]))

    # The verdict has these for people.
    caveats = [] if output.for_people else [*words.from_members(model), *words.doubts(model)]
    output.deliver(ranking.table, show, *caveats)
    output.draw(lambda: se.plot_ranking(ranking.to_frame()))


def deliver_policy(heading: str, model: "se.SCM", question: "Question", output: Output) -> None:
    from scm_evam.analysis.comparison import MOST_ROWS

    best = se.best_policy(
        model,
        question.objective,
        focal=question.focal,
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
    output.deliver(pd.concat(tables, names=["method"]), show, *doubts)
    output.draw(lambda: se.plot_ranking(agreement))
