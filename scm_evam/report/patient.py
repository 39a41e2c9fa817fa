"""What a model can tell of one patient's tumour, beside the ranking."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from scm_evam.analysis.members import weighted
from scm_evam.analysis.next_mutations import next_mutations
from scm_evam.analysis.probabilities import probability
from scm_evam.model.genotypes import names_in
from scm_evam.model.scm import SCM
from scm_evam.report import words
from scm_evam.workflow.analysing import Analysis

_MOST_NAMED = 3
# Each member's chance of a genotype takes twice as long with each gene in it.
_MOST_GENES_CHECKED = 14
_WORTH_A_REMARK = 0.1


@dataclass(frozen=True, eq=False)
class Patient:
    """`next` has each gene's `probability` of coming next, or is None if the model cannot tell.

    `impossible` is the weight of the members by which no tumour ever has these `genes`.
    """

    genes: tuple[str, ...]
    next: pd.DataFrame | None
    impossible: float

    @classmethod
    def of(cls, analysis: Analysis) -> Self | None:
        """None if the question is about tumours that begin as the wild type."""
        model, genes = analysis.model, names_in(analysis.ranking.start or ())
        if not genes:
            return None
        if analysis.question.population:  # Competing clones go where one lineage cannot.
            return cls(genes, None, 0)
        coming, is_scheduled = None, any(branch.is_scheduled for branch in model.arms)
        if not (analysis.ranking.doubt or is_scheduled or model.best.losses):
            table = next_mutations(model, genes)
            coming = table.drop(columns=["tumour", "clone"]).set_index("gene")
        return cls(genes, coming, _share_that_excludes(model.untreated, genes))

    @property
    def sentences(self) -> list[str]:
        if self.next is None:
            return []
        if self.next.empty:
            return ["By the model, this tumour can gain no further mutation."]
        chances = self.next["probability"].head(_MOST_NAMED)
        named = (f"{gene} ({words.percent(chance)})" for gene, chance in chances.items())
        return [f"Likeliest to come next in this tumour: {words.joined(named)}."]

    @property
    def cautions(self) -> list[str]:
        if self.impossible < _WORTH_A_REMARK:
            return []
        share = words.percent(self.impossible)
        who = "The model" if share == "100%" else f"By weight, {share} of the ensemble"
        return [
            f"{who} cannot produce a tumour with just {words.joined(self.genes)}. Either the "
            "genotype is wrong or the model does not hold for this patient, so do not rely on "
            "this advice."
        ]


def _share_that_excludes(model: SCM, genes: tuple[str, ...]) -> float:
    genotype = {gene: int(gene in genes) for gene in model.genes}
    total, is_quick = 0.0, len(genes) <= _MOST_GENES_CHECKED and not model.best.losses
    for weight, member in weighted(model if is_quick else model.best):
        # A walk is in the genotype, if ever, after as many steps as it has genes.
        time = len(genes) if member.clock.counts_steps else None
        chance = probability(member, genotype, time=time, n=2)
        total += weight * (chance.exact and chance == 0)
    return total
