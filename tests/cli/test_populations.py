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
