import json

import pytest

import scm_evam as se

LANDSCAPE = se.landscape({"WT": 1, "A": 1.2, "B": 1.3, "A, C": 1.6})
CELLS = se.Population("mcfarland", 500, 1e-4, biopsy="cell")
OPTIONS = ["--population", "McFarland", "--cells", 500, "--mutation-rate", 1e-4, "--biopsy", "cell"]
LIBRARY = {
    "rank": lambda **options: se.rank(LANDSCAPE, **options),
    "predict": lambda **options: se.predict(LANDSCAPE, **options).to_frame(),
    "compare": lambda **options: se.compare(LANDSCAPE, "B", **options),
}


@pytest.mark.parametrize(
    ("command", "column"), [("rank", "value"), ("predict", "frequency"), ("compare", "do")]
)
def test_commands_grow_the_population_that_the_library_does(run, tmp_path, command, column):
    se.write(LANDSCAPE, file := tmp_path / "landscape.json")
    gene = ["B"] if command == "compare" else []
    result = run(command, file, *gene, *OPTIONS, "--time", 200, "-n", 50, "--json")
    expected = LIBRARY[command](population=CELLS, time=200, n=50)[column]
    assert [row[column] for row in json.loads(result.out)] == pytest.approx(expected.tolist())


def test_settings_of_cells_need_a_population(run):
    assert "need --population" in run("rank", "--cells", 500).err


def test_the_picture_of_a_population_shows_its_clones(run, tmp_path):
    se.write(LANDSCAPE, "landscape.json")
    options = [*OPTIONS, "-n", 10, "--kill", "B at 100", "--plot", "clones.svg"]
    assert run("predict", "landscape.json", *options, "--time", 200).status == 0
    assert "kill B" in (tmp_path / "clones.svg").read_text()
    assert "generations as --time" in run("predict", "landscape.json", *options).err


def test_a_population_says_which_members_it_took_and_that_nothing_has_happened_yet(run):
    other = se.cbn({gene: [] for gene in "ABC"}, dict.fromkeys("ABC", 1))
    se.write(se.Ensemble([LANDSCAPE, LANDSCAPE, other]), "m.json")
    options = ["m.json", *OPTIONS[:-2], "--time", 1, "-n", 20]
    ranked = run("rank", *options).out
    assert "stays 0 in this simulation" in ranked and "before any mutation" in ranked
    assert "100%" not in ranked
    for text in ranked, run("predict", *options).out, run("rank", *options, "--json").err:
        assert "fitness landscapes alone (2 members)" in text
