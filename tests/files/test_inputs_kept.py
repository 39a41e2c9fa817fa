"""No file that was read is written over, and a write that fails says so in one line."""

import errno
import os

import pytest

import scm_evam as se
from scm_evam.files.tables.atomic import write_atomically
from scm_evam.files.tables.input_file import files_read, require_not_read

MAF = "Hugo_Symbol\tTumor_Sample_Barcode\nTP53\tS1\n"


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_kept_under_any_name(tmp_path, link):
    maf, cases = tmp_path / "data_mutations.txt", tmp_path / "case_lists/cases_sequenced.txt"
    cases.parent.mkdir()
    maf.write_text(MAF)
    cases.write_text("case_list_ids: S1\tS2\n")
    link(cases, tmp_path / "link.csv")
    with files_read() as read:
        require_not_read(maf)
        with files_read():
            se.read_cohort(maf)
        assert read == {maf.resolve(), cases.resolve()}
        for target in (maf, cases, tmp_path / "link.csv"):
            with pytest.raises(se.InputError, match="this is an input, which would be lost"):
                write_atomically(target, "lost")
        write_atomically(tmp_path / "new.csv", "new")
    assert maf.read_text() == MAF
    write_atomically(maf, "on purpose")
    assert maf.read_text() == "on purpose"


@pytest.mark.parametrize("name", ["x" * 300 + ".csv", "x" * 300 + "/table.csv"])
def test_an_over_long_name(tmp_path, name):
    with pytest.raises(se.InputError, match="cannot write here"):
        write_atomically(tmp_path / name, "text")
    assert not list(tmp_path.iterdir())


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "old.csv").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(se.InputError, match="cannot write here: No space left"):
        write_atomically(tmp_path / "old.csv", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
