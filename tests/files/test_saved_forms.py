"""Every table format, saved as people and spreadsheets save it."""

import gzip
import io
import unicodedata

import openpyxl
import pytest

import scm_evam as se
from scm_evam.files.models.reading import read_model_or_cohort
from tests.files.tables import TABLES, as_text


def workbook(*sheets):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"S{number}")
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def padded(row, rows):
    return row + [""] * (len(rows[0]) - len(row))


FORMS = {
    "clean": as_text,
    "semicolons": lambda rows: as_text(rows, ";", decimal=","),
    "quoted decimal commas": lambda rows: as_text(rows, quoted=True, decimal=","),
    "tabs": lambda rows: as_text(rows, "\t"),
    "quoted tabs": lambda rows: as_text(rows, "\t", quoted=True),
    "spaces": lambda rows: as_text(rows, " "),
    "pipes": lambda rows: as_text(rows, "|"),
    "byte-order mark": lambda rows: "\ufeff" + as_text(rows),
    "CRLF": lambda rows: as_text(rows, ending="\r\n"),
    "CR": lambda rows: as_text(rows, ending="\r"),
    "no last line break": lambda rows: as_text(rows)[:-1],
    "stray spaces": lambda rows: as_text(rows, " , ", ending=" \xa0\n"),
    "empty lines": lambda rows: "\n" + as_text(rows, ending="\n\n"),
    "empty rows": lambda rows: as_text([*rows[:2], padded([], rows), *rows[2:], padded([], rows)]),
    "empty columns": lambda rows: as_text([["", *row, "", ""] for row in rows]),
    "title": lambda rows: "Lung study, second export\n\n" + as_text(rows),
    "padded titles": lambda rows: as_text([padded(["Table 1"], rows), padded(["v2"], rows), *rows]),
    "title with a number": lambda rows: "Exported,2024\n" * (len(rows[0]) > 2) + as_text(rows),
    "separator hint": lambda rows: "sep=;\n" + as_text(rows, ";"),
    "comments": lambda rows: "# by our pipeline, v2, May\n" + as_text(rows) + "# end\n",
    "joined files": lambda rows: as_text(rows[:2]) + "\ufeff" + as_text([rows[0], *rows[2:]]),
    "gzip": lambda rows: gzip.compress(as_text(rows).encode()),
    "decomposed accents": lambda rows: unicodedata.normalize("NFD", as_text(rows)),
    "xlsx": workbook,
    "xlsx with notes": lambda rows: workbook([["Read me"], ["May, 2020"]], rows),
    "xlsx with a title": lambda rows: workbook([["Table 1"], [], *(["", *row] for row in rows)]),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("table", TABLES)
def test_a_saved_form_gives_the_clean_result(saved, table, form):
    rows, options, expected = TABLES[table]
    found = read_model_or_cohort(saved(FORMS[form](rows)), **options)
    assert (found if isinstance(found, se.SCM) else found.to_dict("list")) == expected


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named(refusal, table, encoding):
    rows, options, _ = TABLES[table]
    rows = [*rows[:-1], [f"{rows[-1][0]}é", *rows[-1][1:]]]
    assert "UTF-8" in refusal(as_text(rows).encode(encoding), **options)


@pytest.mark.parametrize("table", TABLES)
def test_a_file_cut_inside_its_last_row_is_refused_with_the_line(refusal, table):
    rows, options, _ = TABLES[table]
    message = refusal(as_text([*rows[:-1], rows[-1][:-1]])[:-1], **options)
    assert f"line {len(rows)}" in message and "truncated" in message


@pytest.mark.parametrize("table", ["binary", "identified", "mhn", "labels"])
@pytest.mark.parametrize("row", [1, 3])
def test_a_cell_too_many_is_refused_with_the_line(refusal, table, row):
    rows = [list(cells) for cells in TABLES[table][0]]
    rows[row].append(1)
    assert f"line {row + 1}" in refusal(as_text(rows))


def test_a_cell_too_many_far_down_is_refused(refusal):
    assert "line 202 has 3 cells" in refusal("A,B\n" + "0,1\n" * 200 + "1,1,1\n0,0\n")


def test_a_workbook_with_several_sheets_needs_a_choice(saved, refusal):
    content = workbook([["A", "B"], [0, 1]], [["B", "C"], [1, 1]])
    assert "sheet=" in refusal(content, "two.xlsx")
    assert se.read_cohort(saved(content, "two.xlsx"), sheet="S1").to_dict("list") == {
        "B": [1],
        "C": [1],
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (" \n,,\n", "empty"),
        ("A,B\n", "no rows"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "Git LFS"),
        (gzip.compress(b"A,B\n0,1\n" * 50)[:-9], "truncated"),
        (workbook([["A"], [1]])[:-50], "damaged"),
        (b"\xd0\xcf\x11\xe0 old", "old Excel"),
        ('A,B\n0,1\n"1,1\n0,0\n', "line 3"),
        ("x,y\n0.5,7\n2.5,3\n", "format="),
        ("Genotype\tFitness\nWT\t900\nA\t1,200\n", "thousands"),
        ("Genotype;Fitness\nWT;1.5\nA;1,25\n", "line 3"),
    ],
    ids=range(11),
)
def test_an_unusable_file_gets_its_cause(refusal, content, cause):
    assert cause in refusal(content)


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    with pytest.raises(se.InputError, match=r"absent\.csv: cannot read"):
        se.read(tmp_path / "absent.csv")
    with pytest.raises(se.InputError, match="cannot read"):
        se.read(tmp_path)
    with pytest.raises(se.InputError, match="this folder has no"):
        se.read_cohort(tmp_path)


def test_a_cohort_is_not_a_model_and_a_model_is_not_a_cohort(saved):
    with pytest.raises(se.InputError, match="this is a cohort"):
        se.read(saved(as_text(TABLES["binary"][0])))
    with pytest.raises(se.InputError, match="this is a model"):
        se.read_cohort(saved(as_text(TABLES["mhn"][0])))


def test_an_option_that_would_change_nothing_is_refused(refusal):
    rows = as_text(TABLES["mhn"][0])
    assert "step_weights= does not apply" in refusal(rows, step_weights=[0.5, 0.5])
    assert "names its own genes" in refusal(rows, genes=["A", "B", "C"])
    assert "format= must be one of" in refusal(rows, format="mnh")


def test_a_far_cell_of_a_workbook_costs_nothing(saved, refusal):
    book = openpyxl.load_workbook(io.BytesIO(workbook([["A", "B"], [0, 1]])))
    book["S0"]["XFD20000"].number_format = "0.00"
    book.save(path := saved("", "far.xlsx"))
    assert se.read_cohort(path).to_dict("list") == {"A": [0], "B": [1]}
    book["S0"]["XFD20000"] = "stray"
    book.save(path)
    assert "row 20,000 and column XFD" in refusal(path.read_bytes(), "far.xlsx")
