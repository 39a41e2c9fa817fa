"""The paper's verdict on how far an intervention leaves each family's other mechanisms alone."""

_FITNESS_MAPPED = (
    "Best supported. Each rate is a mechanism of its own that does not depend on how tumours were "
    "sampled, and the model maps to a fitness landscape on which a kill is surgical (§3.1, §3.2)."
)
_HAZARDS = (
    "Plausible. Rates and effects do not depend on how tumours were sampled, but they have no "
    "fitness interpretation: better supported than OT and OncoBN, less than CBN and H-ESBCN (§3.4)."
)
_CONDITIONAL = (
    "Weaker than for MHN. It rests on reading the conditional probabilities as ratios of rates, so "
    "that a blocked attempt stays in place; arguably better grounded than OT and OncoBN "
    "(§3.5, §3.6)."
)
_UNTIMED = (
    "Hardest to justify. The probabilities mix the causal mechanism with how tumours were sampled; "
    "holding them fixed is all that can be done without further assumptions (§3.3)."
)

UNKNOWN = "Not assessed by the paper: it holds as far as the mechanisms are independent."
REVERSIBLE = (
    "Not assessed by the paper, which leaves losses to later work (§5). It holds as far as a "
    "treatment leaves the other genes' rates of gain and of loss as they are."
)
VERDICTS = {
    "ot": _UNTIMED,
    "oncobn": _UNTIMED,
    "cbn": _FITNESS_MAPPED,
    "hesbcn": _FITNESS_MAPPED,
    "mhn": _HAZARDS,
    "omhn": _HAZARDS,
    "hyperhmm": _CONDITIONAL,
    "hypertraps": _CONDITIONAL,
    "landscape": (
        "Easiest to scrutinise. A kill sets the fitness of carriers to 0 and leaves all others as "
        "they are; it fails if fitness depends on frequency (§3.1, §5)."
    ),
}
TITLES = {
    "ot": "OT",
    "oncobn": "OncoBN",
    "cbn": "CBN",
    "hesbcn": "H-ESBCN",
    "mhn": "MHN",
    "omhn": "oMHN",
    "hyperhmm": "HyperHMM",
    "hypertraps": "HyperTraPS",
    "hypermk": "HyperMk",
    "landscape": "fitness landscape",
    "custom": "custom model",
}
