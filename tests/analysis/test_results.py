"""Records come back from the tables that users have worked on."""

import json

import pandas as pd
import pytest

import scm_evam as se
from scm_evam.analysis.results import Comparison, Ranking

MODEL = se.example("figure1")
NOTES = pd.DataFrame({"note": list("wxyz")}, pd.Index(list("ABCD"), name="target"))
CHANGES = {
    "assign": lambda table: table.assign(note=1),
    "join": lambda table: table.join(NOTES),
    "outer join": lambda table: table.join(NOTES.rename({"D": "Z"}), how="outer"),
    "merge": lambda table: table.reset_index().merge(NOTES.reset_index()),
    "sort": lambda table: table.sort_index(ascending=False),
    "sort and join": lambda table: table.sort_index(ascending=False).join(NOTES),
    "columns": lambda table: table[["value"]],
    "effects": lambda table: table[["effect", "low", "high"]],
    "rows": lambda table: table.drop("(none)"),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("objective", ["mutations", "wild_type"])
def test_a_ranking_survives_what_users_do_to_tables(change, objective):
    table = se.rank(se.Ensemble([MODEL] * 2), objective)
    ranking = Ranking.from_frame(CHANGES[change](table))
    assert ranking.direction == table.attrs["direction"]
    assert ranking.table.index[0] == table.index[0]
    for column in ("value", "effect", "rank", "worse"):
        assert ranking.table[column].to_dict() == pytest.approx(table[column].to_dict())


def test_attrs_are_plain_data_that_hold_the_whole_record():
    table = se.rank(se.Ensemble([MODEL] * 2), kind="inactivate")
    json.dumps(table.attrs)
    assert Ranking.from_frame(table).to_frame().attrs == table.attrs


def test_slicing_makes_no_winner():
    table = se.rank(se.ot({"A": [], "B": []}, {"A": 0.5, "B": 0.499})).drop("B")
    assert Ranking.from_frame(table).best_target is None
    assert Ranking.from_frame(table.join(NOTES)).best_target is None


def test_a_joined_comparison_has_its_marginals_from_its_rows():
    table = se.compare(MODEL, "C")
    joined = Comparison.from_frame(table.join(pd.Series({"B": 1}, name="note")))
    expected = Comparison.from_frame(table).marginals
    pd.testing.assert_frame_equal(joined.marginals.sort_index(), expected, check_names=False)
    assert joined.complete


@pytest.mark.parametrize("record", [Ranking, Comparison])
@pytest.mark.parametrize("other", [MODEL, NOTES, pd.DataFrame({"value": [1], "do": [1]})])
def test_anything_else_is_refused(record, other):
    with pytest.raises(se.InputError, match="expected what"):
        record.from_frame(other)
