"""Two ways to write one formula: plain text and LaTeX."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from scm_evam.model.genotypes import Condition

# In mathematics mode, since MathJax and LaTeX disagree on escapes inside \text.
_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{} "}
    | {"\\": r"\backslash{}", "^": r"\hat{}", "~": r"\sim{}", "<": r"\lt{}", ">": r"\gt{}"}
    | {"\n": r"\ ", "+": "{+}", "-": r"\text{-}", "`": "'"}
)


@dataclass(frozen=True)
class Notation:
    words: Callable[[str], str]
    subscript: str
    power: str
    indicator: str
    times: str
    distributed: str

    def of(self, symbol: str, gene: str) -> str:
        return self.subscript.format(symbol, self.words(gene))

    def call(self, function: str, arguments: Iterable[str]) -> str:
        return f"{self.words(function)}({', '.join(arguments)})"

    def holds(self, condition: Condition) -> str:
        states = (f"{self.of('x', gene)} = {state}" for gene, state in condition)
        return self.words(" and ").join(states)

    def number(self, value: float) -> str:
        return self.words(f"{value:.4g}")


TEXT = Notation(str, "{}_{}", "{}^{}", "1[{}]", " · ", " ~ ")
LATEX = Notation(
    lambda text: rf"\mathrm{{{text.translate(_LATEX_ESCAPES)}}}",
    "{}_{{{}}}",
    "{}^{{{}}}",
    r"\mathbf{{1}}[{}]",
    r" \cdot ",
    r" \sim ",
)
