"""Rankings on the terminal."""

from typing import TYPE_CHECKING

from scm_evam.cli.question import exactness
from scm_evam.cli.terminal import say, show_table

if TYPE_CHECKING:
    import pandas as pd

    from scm_evam.analysis.policy import BestPolicy
    from scm_evam.fitting.agreement import Agreement

_SIGNED = ("effect", "own", "rest", "low", "high")


def show_ranking(heading: str, ranking: "pd.DataFrame") -> None:
    from scm_evam.report.words import answer

    about = ranking.attrs
    better = "lower" if about["direction"] == "min" else "higher"
    how = exactness(about["draws"], about["heuristic"])
    say(f"{heading}\nThe {about['description']} ({better} is better; {how})\n")
    hidden = {"rank", "worse", "value_error", "standard_error" * about["exact"]}
    hidden |= {"own", "rest"} if "p_best" in ranking else set()
    table = ranking[["rank", *(column for column in ranking if column not in hidden)]]
    if ranking["worse"].any():
        table = table.assign(**{"": ranking["worse"].map({True: "worse", False: ""})})
    show_table(table, _SIGNED)
    say("\n" + "\n".join(answer(ranking)))
    if "own" in table:
        say("An effect is the change in the target's own count plus that in the rest.")
    if "p_best" in table:
        source = "resamples" if about["uncertainty"] == "bootstrap" else "posterior draws"
        say(
            f"Over {about['replicates']:,} {source}, 95% of effects lie from low to high; "
            "p best is the chance of being best."
        )
    if (about.get("r_hat") or 0) > 1.1:
        say(f"The draws have not converged (R-hat {about['r_hat']:.2f}): intervals are rough.")


def show_policy(heading: str, best: "BestPolicy", table: "pd.DataFrame") -> None:
    say(f"{heading}\nThe gene to block in the genotypes that matter most (exact)\n")
    show_table(table)
    say(f"\n{best.summary()}")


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
