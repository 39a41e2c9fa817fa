"""Rankings on the terminal."""

from typing import TYPE_CHECKING

from scm_evam.cli.terminal import say, show_table
from scm_evam.report import words

if TYPE_CHECKING:
    import pandas as pd

    from scm_evam.analysis.policy import BestPolicy
    from scm_evam.fitting.agreement import Agreement


def show_ranking(heading: str, ranking: "pd.DataFrame") -> None:
    say(f"{heading}\nThe {words.scale_of(ranking)}\n")
    show_table(words.for_people(ranking), words.SIGNED)
    say("\n" + "\n".join([*words.answer(ranking), *words.footnotes(ranking)]))


def show_policy(heading: str, best: "BestPolicy", table: "pd.DataFrame") -> None:
    say(f"{heading}\nThe gene to block in the genotypes that matter most (exact)\n")
    show_table(table)
    say(f"\n{best.summary()}")
    say("Importance is the chance that a genotype is reached, times what the block gains there.")


def show_agreement(agreement: "Agreement") -> None:
    about = next(iter(agreement.rankings.values())).attrs
    say(f"Each method's rank of the targets, by the {about['description']}\n")
    show_table(agreement.ranks)
    say("\nHow far the methods agree (Kendall's tau: 1 is the same order, 0 unrelated)\n")
    show_table(agreement.tau.rename_axis("method"))


def agreement_records(agreement: "Agreement") -> "pd.DataFrame":
    """A row for each method and target, with that method's τ against each method."""
    import pandas as pd

    tables = {
        method: table.assign(**agreement.tau.loc[method].add_prefix("tau_"))
        for method, table in agreement.rankings.items()
    }
    return pd.concat(tables, names=["method"])
