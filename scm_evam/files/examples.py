"""The built-in models."""

from pathlib import Path

from scm_evam.files.models.reading import read
from scm_evam.model.errors import checked_choice
from scm_evam.model.scm import SCM

EXAMPLES = {
    "glioblastoma": "an ensemble fitted to 261 glioblastomas of The Cancer Genome Atlas",
    "figure1": "the tree of the paper's Fig. 1",
}


def example(name: str = "glioblastoma") -> SCM:
    """Give a built-in model.

    Parameters
    ----------
    name : {"glioblastoma", "figure1"}
        The first is an Ensemble of 60 members, which is the default fit to the 12 commonest events
        in 261 glioblastomas. The second is the tree of the paper's Fig. 1.

    Returns
    -------
    SCM
        The model, whose `info["credit"]` says where it comes from.

    Raises
    ------
    InputError
        If there is no example of that name.

    Examples
    --------
    >>> example("figure1")
    <OT of 4 genes: A, B, C, D>
    """
    name = checked_choice(name, "the example", tuple(EXAMPLES))
    model = read(Path(__file__).with_name("built_in") / f"{name}.json")
    return model.with_info(source=f"the built-in example, {EXAMPLES[name]}")
