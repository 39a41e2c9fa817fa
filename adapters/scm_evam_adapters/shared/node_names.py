"""What the nodes of an export are called."""

SAMPLING = "sampling time"
SAMPLING_THRESHOLD = "sampling threshold"
STRATUM = "stratum"
GENOTYPE = "genotype"
EXTINCT = "extinct"
# No gene can have this name.
NO_GENE = "(none)"


def observed(gene: str) -> str:
    return f"observed({gene})"


def threshold(gene: str, renewed: float = 0) -> str:
    return f"threshold({gene}, from {renewed!r})" if renewed else f"threshold({gene})"


def time(gene: str) -> str:
    return f"time({gene})"


def race(step: int, gene: str) -> str:
    return f"race(step {step + 1}, {gene})"


def success(step: int) -> str:
    return f"success(step {step + 1})"
