import numpy as np

from scm_evam.engine.exact.chain import compile
from scm_evam.model.genotypes import Bools, Floats, all_genotypes, as_numbers
from scm_evam.model.scm import SCM


def misread_chances(
    model: SCM, genotypes: Bools, false_positive: float, false_negative: float
) -> Floats:
    count = len(model.genes)
    cube = compile(model).frequencies().at(all_genotypes(count))
    reading = np.array([[1 - false_positive, false_negative], [false_positive, 1 - false_negative]])
    for gene in range(count):
        cube = reading @ cube.reshape(1 << gene, 2, -1)
    return cube.ravel()[as_numbers(genotypes)]
