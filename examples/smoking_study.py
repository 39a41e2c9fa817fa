"""A made-up study in two hospitals, analysed from the columns that a clinic has.

Smoking speeds up KRAS, shortens life, and makes the drug likelier. The drug slows KRAS, and KRAS
and STK11 shorten life. Those who get the drug are worse off to begin with, so a naive contrast
makes it look harmful. The hospitals differ only in how many of their patients smoke.
"""

import itertools

import numpy as np
import pandas as pd
from dowhy import CausalModel, gcm

import scm_evam as se
from scm_evam_adapters import add_variable, patient_table, to_dowhy

TRUTH = se.cbn({"KRAS": [], "STK11": ["KRAS"], "TP53": []}, {"KRAS": 0.5, "STK11": 2, "TP53": 0.8})
SMOKERS = {"North": 0.25, "South": 0.75}
PATIENTS = 2000
rng = np.random.default_rng(0)


def tumours_of(smoker, drug):
    return TRUTH.intervene(se.Scale("KRAS", 4**smoker * 0.25**drug))


def mean_months(kras, stk11, smoker):
    return 48 / (2**kras * 1.5**stk11 * 1.6**smoker)


def true_months(smoker, drug):
    frequencies = se.predict(tumours_of(smoker, drug))
    return sum(
        frequencies.probability({"KRAS": kras, "STK11": stk11}) * mean_months(kras, stk11, smoker)
        for kras, stk11 in itertools.product((0, 1), repeat=2)
    )


def hospital(smokers):
    """The genes, smoking, the drug, and a follow-up that often ends while the patient lives."""
    smoker = rng.binomial(1, smokers, PATIENTS)
    patients = pd.DataFrame({"smoker": smoker, "drug": rng.binomial(1, 0.2 + 0.6 * smoker)})
    for kind, rows in patients.groupby(["smoker", "drug"]).groups.items():
        patients.loc[rows, TRUTH.genes] = se.sample(tumours_of(*kind), len(rows), rng).to_numpy()
    death = rng.exponential(mean_months(patients["KRAS"], patients["STK11"], smoker))
    last_visit = rng.uniform(12, 150, PATIENTS)
    return patients.assign(OS_MONTHS=np.minimum(death, last_visit), OS_STATUS=death <= last_visit)


records = {name: hospital(smokers) for name, smokers in SMOKERS.items()}
everyone = pd.concat(records, ignore_index=True)

# From here on the analysis sees only those records. The fit learns what smoking and the drug do.
gcm.config.disable_progress_bars()
gcm.config.set_default_n_jobs(1)
gcm.util.general.set_random_seed(0)
model = se.fit(everyone[list(TRUTH.genes)], "mhn", covariates=everyone[["smoker", "drug"]])
study = to_dowhy(model, view="observed")
add_variable(study, "months", [*model.genes, "smoker"], data=everyone, survival="OS")
table = patient_table(study, everyone)

by_arm = table.groupby("drug")["months"].mean()
analysis = CausalModel(table, "drug", "months", graph=study)
estimand = analysis.identify_effect()
estimate = analysis.estimate_effect(estimand, "backdoor.linear_regression")
placebo = analysis.refute_estimate(
    estimand, estimate, "placebo_treatment_refuter", placebo_type="permute", num_simulations=20
)
effects = {
    "the truth": np.mean([true_months(smoker, 1) - true_months(smoker, 0) for smoker in (0, 1)]),
    "naive: treated less untreated": by_arm[1] - by_arm[0],
    f"DoWhy, adjusted for {', '.join(estimand.get_backdoor_variables())}": estimate.value,
    "DoWhy, through the fitted tumours": gcm.average_causal_effect(
        study, "months", {"drug": lambda _: 1}, {"drug": lambda _: 0}, num_samples_to_draw=50_000
    ),
    "DoWhy's refutation: a placebo": placebo.new_effect,
}
print("The drug's effect on survival, in months")
print(pd.Series(effects).to_string(float_format="{:+.1f}".format))

north, south = (patient_table(study, records[name]) for name in SMOKERS)
causes = gcm.distribution_change_robust(
    study,
    north,
    south,
    "months",
    xfit=False,
    shapley_config=gcm.shapley.ShapleyConfig(num_permutations=3),
)
print(f"\nSouth less North: {south['months'].mean() - north['months'].mean():+.1f} months, due to")
print(pd.Series(causes).to_string(float_format="{:+.1f}".format))
