import numpy as np

from scm_evam.engine.exact.chain import compile
from scm_evam.model.genotypes import all_genotypes, as_numbers


def misread_chances(model, genotypes, false_positive, false_negative):
    count = len(model.genes)
    cube = compile(model).frequencies().at(all_genotypes(count))
    reading = np.array([[1 - false_positive, false_negative], [false_positive, 1 - false_negative]])
    for gene in range(count):
        cube = reading @ cube.reshape(1 << gene, 2, -1)
    return cube.ravel()[as_numbers(genotypes)]
