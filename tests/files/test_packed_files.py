"""Archives and compressed files, and the limits on them."""

import bz2
import gzip
import lzma
import shutil

import pandas as pd
import pytest

import scm_evam as se
from scm_evam.files.tables import compression
from tests.files.test_studies import STUDY, write

TABLE = "A,B\n" + "0,1\n" * 50_000


@pytest.mark.parametrize("packer", [gzip, bz2, lzma])
def test_a_compressed_file_is_read_up_to_a_limit(saved, refusal, monkeypatch, packer):
    packed = packer.compress(TABLE.encode())
    assert len(se.read_cohort(saved(packed))) == 50_000
    assert "truncated or damaged" in refusal(packed[:-12])
    monkeypatch.setattr(compression, "_HARMLESS_BYTES", 100_000)
    assert "would unpack to over" in refusal(packed)


def test_a_workbook_has_the_same_limit(tmp_path, monkeypatch):
    pd.DataFrame({"A": [0, 1]}).to_excel(tmp_path / "a.xlsx")
    monkeypatch.setattr(compression, "MOST_BYTES", 1000)
    with pytest.raises(se.TooLargeError, match="would unpack to over"):
        se.read_cohort(tmp_path / "a.xlsx")


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_a_study_in_an_archive_is_its_folder(tmp_path, kind):
    folder = write(tmp_path / "study", STUDY)
    archive = shutil.make_archive(tmp_path / "packed", kind, tmp_path, "study")
    for read in (se.read_cohort, se.read_clinical):
        assert read(archive).equals(read(folder))


def test_a_meta_file_cannot_lead_out_of_the_folder(tmp_path):
    folder = write(tmp_path / "study", STUDY)
    shutil.copy(folder / "data_cna.txt", tmp_path / "outside.txt")
    meta = "genetic_alteration_type: COPY_NUMBER_ALTERATION\ndatatype: DISCRETE\n"
    (folder / "meta_other.txt").write_text(meta + "data_filename: ../outside.txt\n")
    with pytest.raises(se.InputError, match="leads out of the folder"):
        se.read_cohort(folder)
