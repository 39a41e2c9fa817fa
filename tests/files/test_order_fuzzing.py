"""Damaged trees and pairs give a result or our own error. FUZZ_ROUNDS sets how many are tried."""

import random

import pytest

import scm_evam as se
from scm_evam.files.models.reading import read_model_or_cohort
from tests.files import order_samples as samples
from tests.files.test_fuzzing import ROUNDS, damaged

FILES = {
    "clones.csv": samples.CLONES,
    "a_trees.csv": samples.TREEMHN,
    "a_index.csv": "Tree_ID,Weight\n1,0.25\n2,0.75\n3,1\n",
    "P1_ml0.gv": samples.SCITE,
    "P2_ml0.gv": "digraph G {\n3 -> 2;\n2 -> 1;\n}\n",
    "P1_allTrees.txt": samples.CONIPHER,
    "mutations.csv": samples.MUTATIONS,
    "pairs.csv": samples.PAIRS,
    "bits.csv": "from,to,time\n00,01,1\n01,11,2\n",
    "after.csv": "A,B\n1,0\n1,1\n",
    "before.csv": "A,B\n0,0\n1,0\n",
    "times.txt": "1\n2\n",
    "tree.nwk": samples.NEWICK,
    "tree.nex": "#NEXUS\nbegin trees;\ntranslate 1 x, 2 z;\ntree t = (1:1,2:2);\nend;\n",
    "tips.csv": samples.TIPS,
    "theta.csv": samples.THETA,
    "Q.csv": samples.RATES,
}
# Each file that is read, with the files that go with it.
READINGS = {
    **{name: {} for name in ("clones.csv", "P1_ml0.gv", "P2_ml0.gv", "pairs.csv", "bits.csv")},
    **{name: {} for name in ("theta.csv", "Q.csv")},
    "a_trees.csv": {"tree_weights": "a_index.csv"},
    "P1_allTrees.txt": {"mutations": "mutations.csv"},
    "after.csv": {"before": "before.csv", "times": "times.txt"},
    "tree.nwk": {"tips": "tips.csv"},
    "tree.nex": {"tips": "tips.csv"},
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", READINGS)
def test_a_damaged_file_gives_a_result_or_one_line(saved, name):
    rng, names = random.Random(name), [name, *READINGS[name].values()]
    for _ in range(ROUNDS):
        paths, victim = {one: saved(FILES[one], one) for one in names}, rng.choice(names)
        saved(damaged(FILES[victim].encode(), rng), victim)
        options = {option: paths[one] for option, one in READINGS[name].items()}
        options |= {"drop_tips": True, "format": "newick"} if "tips" in options else {}
        try:
            read_model_or_cohort(paths[name], top=rng.choice([None, None, None, 1]), **options)
        except se.InputError as error:
            assert str(error).startswith(str(paths[name])) and "\n" not in str(error)
