"""Doing is not seeing: one question at a time, put to scm-evam, pgmpy and DoWhy."""

import pandas as pd
from dowhy import gcm
from pgmpy.inference import VariableElimination

import scm_evam as se
from scm_evam_adapters import to_dowhy, to_pgmpy

DRAWS = 200_000
States = dict[str, int]

gcm.util.general.set_random_seed(0)


def by_pgmpy(model: se.SCM, event: States, do: States, given: States) -> float:
    # `do` only cuts the edges, so its values go in as evidence.
    inference = VariableElimination(to_pgmpy(model).do(list(do)))
    return inference.query(list(event), do | given, show_progress=False).get_value(**event)


def by_dowhy(model: se.SCM, event: States, do: States, given: States) -> float:
    setting = {gene: lambda _, state=state: state for gene, state in do.items()}
    tumours = gcm.interventional_samples(to_dowhy(model), setting, num_samples_to_draw=DRAWS)
    matching = tumours[(tumours[list(given)] == pd.Series(given)).all(axis=1)]
    return (matching[list(event)] == pd.Series(event)).all(axis=1).mean()


def show(title: str, model: se.SCM, *questions: tuple[States, States, States]) -> None:
    def written(states: States, form: str = "{}") -> list[str]:
        return [form.format(f"{gene}={state}") for gene, state in states.items()]

    engines = {"scm-evam": se.probability, "pgmpy": by_pgmpy, "DoWhy": by_dowhy}
    answers = {}
    for event, do, given in questions:
        conditions = ", ".join(written(do, "do({})") + written(given))
        label = f"P({', '.join(written(event))}{' | ' * bool(conditions)}{conditions})"
        answers[label] = {name: ask(model, event, do, given) for name, ask in engines.items()}
    print(f"\n{title}\n{pd.DataFrame(answers).T.to_string(float_format='{:.3f}'.format)}")


print(f"scm-evam and pgmpy are exact. DoWhy draws {DRAWS:,} tumours.")
figure1 = se.example("figure1")
show(
    "A fork, C <- A -> D: seeing no C is evidence against D, and blocking C is none",
    figure1,
    ({"D": 1}, {}, {}),
    ({"D": 1}, {"C": 0}, {}),
    ({"D": 1}, {}, {"C": 0}),
)
show(
    "A collider, B -> A <- C: seeing no A ties B to C, and blocking A does not",
    se.oncobn({"A": ["B", "C"], "B": [], "C": []}, {"A": 0.9, "B": 0.5, "C": 0.6}),
    ({"B": 1}, {}, {"C": 1}),
    ({"B": 1}, {"A": 0}, {"C": 1}),
    ({"B": 1}, {}, {"A": 0, "C": 1}),
)
only_a, only_b = {"A": 1, "B": 0, "D": 0}, {"A": 0, "B": 1, "D": 0}
show(
    "Fig. 1: the genotypes A and B, when C is blocked and when it is seen to be absent",
    figure1,
    (only_a, {"C": 0}, {}),
    (only_a, {}, {"C": 0}),
    (only_b, {"C": 0}, {}),
    (only_b, {}, {"C": 0}),
)
