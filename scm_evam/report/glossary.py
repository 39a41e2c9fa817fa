"""The terms and symbols that a report uses, each explained in a sentence or two."""

import re
from collections.abc import Iterable

TERMS = {
    "95% interval": "The range in which the true effect probably lies, if one of the kinds of "
    "model that were tried is about right.",
    "AND": "A gene can be altered only after all the genes that point to it.",
    "CBN": "Conjunctive Bayesian network. Each gene waits until all the genes that it needs are "
    "altered, and is then altered at a rate of its own.",
    "clone": "Cells of one genotype. Clones compete when a tumour has several at once.",
    "conditioning": "Looking only at the tumours that happen to lack an alteration, in place of "
    "treating any.",
    "contender": "A target that may be the best. With an ensemble, the contenders together have "
    "90% of the chance of being best; with one model, they are within 2% of the best effect.",
    "covariate": "A trait of the patient, such as smoking, that changes how readily genes are "
    "altered.",
    "Cox model": "The usual regression of survival, here on the alterations and any covariates.",
    "effect": "The outcome with the target hit, less the outcome without.",
    "ensemble": "Many models that all fit the data, called its members. How far they disagree "
    "shows how much the data leave open.",
    "extinct": "A tumour is extinct when none of its cells is left. It counts as having no "
    "mutations.",
    "family": "A kind of model, with its own idea of how genes act on each other.",
    "fitness landscape": "A model in which each genotype has a fitness, and a mutation takes over "
    "the sooner the more fitness it adds.",
    "genotype": "The set of alterations that a tumour has.",
    "H-ESBCN": "Hidden extended Suppes-Bayes causal network. It is like a CBN, but a gene may need "
    "all (AND), any (OR) or exactly one (XOR) of the genes that point to it.",
    "hazard ratio": "The factor by which an alteration multiplies a patient's risk at any moment.",
    "HyperHMM": "Hypercubic hidden Markov model. Every genotype has its own chances for the next "
    "mutation.",
    "HyperMk": "A model in which every genotype has its own rates of gaining and of losing each "
    "alteration.",
    "HyperTraPS": "Hypercubic transition path sampling. The alterations that a tumour has make "
    "each other one more or less likely to be the next.",
    "inactivate": "To undo an alteration. The cells live on as if they had never had it.",
    "kill": "To make an alteration lethal, so that no cell with it survives. For a deletion, it is "
    "the cells with the deletion that die.",
    "MHN": "Mutual hazard network. Each gene is altered at a base rate, which every other altered "
    "gene multiplies by a factor: above 1 it promotes, and below 1 it inhibits.",
    "mutation": "Any alteration that the model follows, be it a point mutation, a deletion, an "
    "amplification or a fusion.",
    "oMHN": "An MHN in which the alterations also change how soon a tumour is observed, that is, "
    "found and sampled.",
    "OncoBN": "Oncogenetic Bayesian network. A gene needs all (AND) or any (OR) of the genes that "
    "point to it, and is then altered with a fixed probability. The model has no time.",
    "OR": "A gene can be altered after any one of the genes that point to it.",
    "OT": "Oncogenetic tree. A gene needs at most one other, and is then altered with a fixed "
    "probability. The model has no time.",
    "posterior draw": "One of many models drawn at random, each as often as the data make it "
    "likely.",
    "R-hat": "A check that the draws have settled down. It should be near 1.",
    "rate": "How fast an event comes. With a rate of 2, the mean wait is half a unit of the "
    "model's time. That is the unit of the data's times, or without them the mean time until a "
    "tumour is sampled.",
    "relative hazard": "A patient's risk at any moment, over that of a like patient whose tumour "
    "has none of these alterations.",
    "resample": "A fit to samples drawn at random from the cohort, to see how far the answer "
    "moves.",
    "reversible": "A model in which alterations can also revert.",
    "revert": "An alteration reverts when it is lost again, and the gene is as it was.",
    "strata": "The kinds of patient that have different values of a covariate. One is a stratum.",
    "subclone": "A group of a tumour's cells that share their alterations and their ancestry.",
    "veto": "XOR allows only one of a gene's parents. Once that gene and one parent are altered, "
    "they keep the other parents out.",
    "wild type": "A tumour with none of the model's alterations. It is written WT.",
    "XOR": "A gene can be altered only while exactly one of the genes that point to it is.",
}

# Each with the pattern that finds it in the equations.
_SYMBOLS = (
    ("x_A, X_A", r"\b[xX]_", "1 if the gene A is altered, and 0 if not. g stands for any gene."),
    ("x, X_s", r"\((x|X\w*)\)", "The whole genotype; X_s is that at the time or step s."),
    ("q_A(x)", r"\bq_", "How readily A is altered in a tumour with the genotype x."),
    ("r_A(x)", r"\br_", "The rate at which the alteration of A reverts."),
    ("c_g(x)", r"\bc_g", "The rate at which g changes, in either direction."),
    ("T_A", r"\bT_[^(]", "The time at which A is altered."),
    ("T_(g,k)", r"\bT_\(", "The time at which g changes for the k-th time."),
    ("S", r"\bS [=~]", "The time at which the tumour is sampled."),
    ("E, U", r"\b[EU]_", "Random numbers, drawn anew for each tumour, which make tumours differ."),
    ("G_v, V", r"\bG_v", "The gene tried at step v, and the number of steps until sampling."),
    ("W(x)", r"\bW\(", "The fitness of the genotype x. x + A is that genotype with A altered too."),
    ("s", r"\bs = ", "What a mutation adds to the logarithm of fitness."),
    ("Z", r"\bZ_", "A covariate of the patient."),
    ("P(…)", r"\bP\(", "The probability of what is in the brackets."),
    ("1[…]", r"\b1\[", "1 if what is in the brackets holds, and 0 if not."),
    ("2^x_A", r"\^", "A power: a factor of 2 if A is altered, and of 1 if not."),
    ("~", "~", "“Is drawn from”."),
    ("Exp(2)", r"\bExp\(", "A random wait, of rate 2 and so of mean 1/2."),
    ("Erlang(k, 2)", r"\bErlang\(", "The sum of k such waits, each of rate 2."),
    ("Uniform(0, 1)", r"\bUniform\(", "A random number between 0 and 1."),
    ("inf{t : ∫ … ≥ E}", r"\binf\{", "The first time at which the rate has added up to E."),
    ("max, min", r"\b(max|min)\(", "The largest and the smallest; of times, the last and first."),
    ("argmin", r"\bargmin", "The gene for which what follows is smallest."),
)


def terms_in(text: str, among: Iterable[str] = TERMS) -> dict[str, str]:
    """The terms that a text or a page uses, and those that their explanations use."""

    def used_in(text: str) -> list[str]:
        flags = {term: re.IGNORECASE if term.islower() else re.NOFLAG for term in among}
        return [term for term in flags if re.search(rf"\b{term}(s|ing)?\b", text, flags[term])]

    explained = (f"{term} {TERMS[term]}" for term in used_in(re.sub(r"<[^>]*>", " ", text)))
    return {term: TERMS[term] for term in used_in(" ".join(explained))}


def symbols_in(equations: str) -> dict[str, str]:
    return {symbol: words for symbol, pattern, words in _SYMBOLS if re.search(pattern, equations)}
