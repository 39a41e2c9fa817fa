"""A model inside a wider, made-up study.

Smoking speeds up KRAS and makes the drug likelier. The drug slows KRAS, and the genotype decides
survival. Those who get the drug are worse off to begin with, so a naive contrast hides its effect.
"""

import warnings

import networkx as nx
import pandas as pd
from dowhy import CausalModel, gcm
from pgmpy.inference import VariableElimination

import scm_evam as se
from scm_evam_adapters import add_variable, to_dowhy, to_pgmpy

model = se.cbn({"KRAS": [], "STK11": ["KRAS"], "TP53": []}, {"KRAS": 0.4, "STK11": 2, "TP53": 0.8})
treatments = {"smoker": se.Scale("KRAS", 6), "drug": se.Scale("KRAS", 0.3)}
SMOKERS = 0.4


def survival(tumour):
    return 0.9 - 0.35 * tumour["KRAS"] - 0.25 * tumour["STK11"] - 0.1 * tumour["TP53"]


def embedded(export):
    """The same three lines serve both libraries."""
    study = export(model, treatments)
    add_variable(study, "smoker", probability=SMOKERS)
    add_variable(study, "drug", ["smoker"], probability=lambda row: 0.15 + 0.7 * row["smoker"])
    add_variable(study, "survives", model.genes, probability=survival)
    return study


def true_survival(*drug):
    """From the engine alone. Survival is linear in the genes, so their frequencies suffice."""
    arms = {1 - SMOKERS: drug, SMOKERS: (*drug, treatments["smoker"])}
    return sum(
        share * survival(se.predict(model.intervene(*arm)).marginals())
        for share, arm in arms.items()
    )


effects = {"the truth, from scm-evam": true_survival(treatments["drug"]) - true_survival()}

gcm.util.general.set_random_seed(0)
study = embedded(to_dowhy)
patients = gcm.draw_samples(study, 50_000)[["smoker", "drug", "survives"]]
by_arm = patients.groupby("drug")["survives"].mean()
effects["naive: treated less untreated"] = by_arm[1] - by_arm[0]

# DoWhy sees the whole graph, and data on three of its nodes.
warnings.filterwarnings("ignore", ".* variables are assumed unobserved")
analysis = CausalModel(patients, "drug", "survives", graph=nx.DiGraph(study.graph.edges))
estimand = analysis.identify_effect()
estimate = analysis.estimate_effect(estimand, "backdoor.linear_regression")
effects[f"DoWhy, adjusted for {', '.join(estimand.get_backdoor_variables())}"] = estimate.value
placebo = analysis.refute_estimate(
    estimand, estimate, "placebo_treatment_refuter", placebo_type="permute", num_simulations=10
)
effects["DoWhy's refutation: a placebo"] = placebo.new_effect

inference = VariableElimination(embedded(to_pgmpy).do("drug"))
treated, untreated = (inference.query(["survives"], {"drug": arm}).values[1] for arm in (1, 0))
effects["pgmpy, do(drug)"] = treated - untreated

print("The drug's effect on the chance of survival")
print(pd.Series(effects).to_string(float_format="{:+.3f}".format))
