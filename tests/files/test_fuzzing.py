"""Damaged files give a result or our own error. FUZZ_ROUNDS sets how many are tried of each."""

import contextlib
import gzip
import json
import os
import random
import re
from pathlib import Path

import pytest

import scm_evam as se
from scm_evam.files.formats import FORMATS
from scm_evam.files.models.reading import read_model_or_cohort
from tests.files.tables import TABLES, as_text
from tests.files.test_landscapes import MAP
from tests.files.test_maf import MAF
from tests.files.test_studies import STUDY, tabs, write
from tests.files.test_timed_models import HESBCN
from tests.files.test_walks import BEST, HYPERHMM

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 60))
SAMPLES = Path(__file__).parent / "samples"
PIECES = [
    *b"0 1 2 -1 0.5 1e400 1e18 99999999999999999999 nan inf".split(),
    *b'NA WT Root A null true [] {} "" "A"'.split(),
    *(bytes([byte]) for byte in b",;\t \n\r\"'#[]{}:\0\xff"),
    b"",
    "²".encode(),
]
SEEDS = (
    {f"{name}.csv": (as_text(rows), options) for name, (rows, options, _) in TABLES.items()}
    | {path.name: (path.read_text(), {}) for path in sorted(SAMPLES.glob("version1/*"))}
    | {path.name: (path.read_bytes(), {}) for path in sorted(SAMPLES.glob("r/*.rds"))}
    | {
        "evam.rds": ((SAMPLES / "r" / "evam.rds").read_bytes(), {"family": "hypertraps"}),
        "study.maf": ("#sequenced_samples: 00 01\n" + MAF, {}),
        "data_cna.txt": (tabs(STUDY["data_cna.txt"]), {}),
        "data_sv.txt": (tabs(STUDY["data_sv.txt"]), {}),
        "long.txt": ("Hugo_Symbol,Sample_Id,Value\nA,a,2\nB,a,NA\nB,b,-2\n", {}),
        "transitions.txt": (HYPERHMM, {}),
        "hesbcn.txt": (HESBCN, {}),
        "x-posterior.txt": (BEST * 2, {"order": 2}),
        "x.poset": ("3\n1 3\n2 3\n0\n", {}),
        "x.lambda": ("1\n2\n3\n4\n", {}),
        "x.fl": ("2 2\n0 0 1\n1 0 1.5\n", {}),
        "map.json": (json.dumps(MAP), {}),
        "records.json": ('[{"A": 1, "B": 0}, {"A": 0, "B": 0}]', {}),
    }
)


def damaged(content, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        parts = re.findall(rb'"[^"\n]*"|[\w.+-]+|.', content, re.DOTALL) or [b""]
        start = rng.randrange(len(parts))
        stop = start + rng.choice([0, 1, 1, 1, 1, 3, 10, len(parts)])
        parts[start:stop] = [rng.choice(PIECES if rng.random() < 0.7 else parts)]
        content = b"".join(parts)
    return content


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SEEDS)
def test_a_damaged_file_gives_a_result_or_one_line(saved, name):
    for sibling in ("x.poset", "x.lambda"):
        saved(SEEDS[sibling][0], sibling)
    content, options = SEEDS[name]
    content = content.encode() if isinstance(content, str) else content
    with contextlib.suppress(gzip.BadGzipFile):
        content = gzip.decompress(content)
    rng = random.Random(name)
    for _ in range(ROUNDS):
        forced = {"format": rng.choice(FORMATS).name} if rng.random() < 0.2 else options
        path = saved(damaged(content, rng), name)
        try:
            read_model_or_cohort(path, **forced)
        except se.InputError as error:
            assert str(error).startswith(str(path)) and "\n" not in str(error)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", STUDY)
def test_a_damaged_study_gives_a_result_or_one_line(tmp_path, name):
    folder, rng = write(tmp_path, STUDY), random.Random(name)
    for _ in range(ROUNDS // 6):
        (folder / name).write_bytes(damaged(tabs(STUDY[name]).encode(), rng))
        options = rng.choice([{}, {}, {"by_kind": True}, {"groups": {"G": "APC,MET"}}, {"top": 1}])
        try:
            cohort = se.read_cohort(folder, **options)
            se.survival(se.join_clinical(cohort, se.read_clinical(folder)))
        except se.InputError as error:
            assert "\n" not in str(error)
