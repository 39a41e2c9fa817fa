"""Which classes of variant count as mutations, in the words of the common annotators."""

import re

from scm_evam.files.tables.cells import folded


def _terms(*lists: str) -> frozenset[str]:
    return frozenset(folded(term) for terms in lists for term in terms.split())


_COUNTING = _terms(
    # The MAF's own classes that cBioPortal keeps, and those that Funcotator and others add.
    """Missense_Mutation Nonsense_Mutation Nonstop_Mutation Frame_Shift_Del Frame_Shift_Ins
    In_Frame_Del In_Frame_Ins Splice_Site Splice_Region Translation_Start_Site Targeted_Region
    De_novo_Start_InFrame De_novo_Start_OutOfFrame Unknown Start_Codon_SNP Start_Codon_DNP
    Start_Codon_Del Start_Codon_Ins Stop_Codon_Del Stop_Codon_Ins Splice_Site_SNP Splice_Site_Del
    Splice_Site_Ins Read-through ITD Fusion Missense Nonsense Nonstop Frameshift Inframe Splice
    Truncating Indel""",
    # The Sequence Ontology's, which VEP and SnpEff write.
    """missense_variant stop_gained stop_lost start_lost frameshift_variant inframe_insertion
    inframe_deletion splice_acceptor_variant splice_donor_variant protein_altering_variant
    transcript_ablation exon_loss_variant initiator_codon_variant rare_amino_acid_variant
    conservative_inframe_insertion conservative_inframe_deletion disruptive_inframe_insertion
    disruptive_inframe_deletion""",
    # ANNOVAR's.
    """nonsynonymous nonsynonymous_SNV stopgain stopgain_SNV stoploss stoploss_SNV startloss
    startgain splicing frameshift_insertion frameshift_deletion frameshift_substitution
    frameshift_block_substitution nonframeshift_insertion nonframeshift_deletion
    nonframeshift_substitution nonframeshift_block_substitution""",
)
PROMOTER = _terms("5'Flank five_prime_flank upstream_gene_variant upstream promoter")
_SILENT = PROMOTER | _terms(
    "Silent Intron IGR 3'UTR 5'UTR 3'Flank RNA lincRNA five_prime_UTR three_prime_UTR",
    """synonymous_variant stop_retained_variant start_retained_variant intron_variant
    3_prime_UTR_variant 5_prime_UTR_variant downstream_gene_variant intergenic_variant
    intergenic_region intragenic_variant non_coding_transcript_variant mature_miRNA_variant
    non_coding_transcript_exon_variant non_coding_exon_variant nc_transcript_variant
    NMD_transcript_variant regulatory_region_variant TF_binding_site_variant splice_region_variant
    splice_donor_region_variant splice_donor_5th_base_variant splice_polypyrimidine_tract_variant
    coding_sequence_variant incomplete_terminal_codon_variant
    5_prime_UTR_premature_start_codon_gain_variant""",
    """synonymous synonymous_SNV intronic intergenic UTR3 UTR5 downstream ncRNA ncRNA_exonic
    ncRNA_intronic ncRNA_splicing ncRNA_UTR3 ncRNA_UTR5""",
)
KNOWN = _COUNTING | _SILENT
# What oncoprints add. As in cBioPortal, a shallow gain or loss does not count.
_ALTERED = _COUNTING | _terms(
    """MUT Mutated Mutation Mutant SNV Multi_Hit Complex_Event Trunc AMP Amplification DEL Deletion
    HOMDEL DeepDel Deep_Deletion Promoter SV"""
)
WILD_TYPE = _terms("WT Wild_Type No_Alteration")
_UNALTERED = _SILENT | WILD_TYPE | _terms("GAIN HETLOSS ShallowDel Shallow_Deletion Diploid")


def terms_in(cell: str) -> set[str]:
    """The classes in a cell that may list several, less notes such as "(driver)"."""
    return {folded(term) for term in re.split("[,;&|]", re.sub(r"\(.*?\)", "", cell))} - {""}


def class_counts(cell: str) -> int | None:
    """1 if any class in the cell changes the protein, 0 if none does, and None if we cannot tell.

    >>> [class_counts(c) for c in ("stopgain", "splice_region_variant&intron_variant", "exonic")]
    [1, 0, None]
    """
    terms = terms_in(cell)
    # Alone this is the MAF's Splice_Region. Beside another term it only says where that one lies.
    if terms & _COUNTING or terms == {"spliceregionvariant"}:
        return 1
    return 0 if terms and terms <= _SILENT else None


def is_altered(cell: str) -> int | None:
    """The same for a cell of an oncoprint, such as "MUT;AMP;"."""
    terms = terms_in(cell)
    if terms & _ALTERED - {"unknown"}:
        return 1
    return 0 if terms and terms <= _UNALTERED else None
