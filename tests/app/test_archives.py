import gzip
import io
import shutil
import stat
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import scm_evam as se
from scm_evam.files.tables import archives, compression
from scm_evam.files.tables.archives import unpacked

STUDY = Path(__file__).parents[2] / "examples/data/study"


def packed(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
    else:
        with tarfile.open(path, "w:gz") as archive:
            for name, content in files.items():
                entry = name if isinstance(name, tarfile.TarInfo) else tarfile.TarInfo(name)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    return path


def refusal(archive):
    with pytest.raises(se.InputError) as caught, unpacked(archive):
        pass
    assert str(caught.value).startswith(f"{archive}: ") and "\n" not in str(caught.value)
    return str(caught.value)


@pytest.fixture(autouse=True)
def nothing_is_left(tmp_path, monkeypatch):
    scratch = tmp_path / "temporary"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    yield
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(("format", "inner"), [("zip", "study"), ("gztar", "."), ("tar", "study")])
def test_a_packed_study_has_the_files_of_its_folder(tmp_path, format, inner):
    def contents(folder):
        return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}

    root = STUDY if inner == "." else STUDY.parent
    with unpacked(shutil.make_archive(tmp_path / "lung", format, root, inner)) as folder:
        assert contents(folder) == contents(STUDY)


def test_a_lone_file_is_found_among_what_a_mac_adds(tmp_path):
    files = {"a/t.csv": b"", "__MACOSX/a/._t.csv": b"0", "a/.DS_Store": b"0"}
    archive = packed(tmp_path / "t.zip", files)
    with pytest.raises(se.InputError) as caught, unpacked(archive) as file:
        se.read_cohort(file)
    assert str(caught.value) == f"{archive}/a/t.csv: the file is empty"


@pytest.mark.parametrize("suffix", [".zip", ".tar.gz"])
@pytest.mark.parametrize("name", ["../../out", "a/../../../out", "..\\..\\out", "{}/out", "C:out"])
def test_a_path_that_climbs_out_is_refused(tmp_path, suffix, name):
    archive = packed(tmp_path / f"a{suffix}", {"fine": b"1", name.format(tmp_path): b"1"})
    assert "leads out of the archive" in refusal(archive)
    assert not list(tmp_path.rglob("out"))


def test_links_are_refused(tmp_path):
    in_zip, in_tar = zipfile.ZipInfo("link"), tarfile.TarInfo("link")
    in_zip.external_attr = stat.S_IFLNK << 16
    in_tar.type, in_tar.linkname = tarfile.SYMTYPE, str(tmp_path)
    assert "is a link" in refusal(packed(tmp_path / "a.zip", {in_zip: str(tmp_path)}))
    assert "is a link" in refusal(packed(tmp_path / "a.tgz", {in_tar: b""}))


@pytest.mark.parametrize("name", ["a.zip", "a.tgz"])
def test_bombs_are_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(compression, "_HARMLESS_BYTES", 2**20)
    monkeypatch.setattr(archives, "MOST_ENTRIES", 5)
    zeros = {"a": bytes(2**19), "b": bytes(2**20)}
    assert "would unpack to over 1 MiB" in refusal(packed(tmp_path / name, zeros))
    assert "over 5 entries" in refusal(packed(tmp_path / name, dict.fromkeys("abcdef", b"1")))


def test_a_huge_header_is_not_read(tmp_path):
    entry = tarfile.TarInfo("a")
    entry.pax_headers = {"comment": "x" * 2**21}
    (tmp_path / "a.tgz").write_bytes(gzip.compress(entry.tobuf()))
    assert "damaged" in refusal(tmp_path / "a.tgz")


def test_an_empty_or_absent_archive_is_refused(tmp_path):
    assert "holds no file" in refusal(packed(tmp_path / "a.zip", {}))
    assert "No such file" in refusal(tmp_path / "b.zip")


@given(st.sampled_from(["a.zip", "a.tgz"]), st.floats(0, 0.999), st.integers(0, 255), st.booleans())
def test_damage_gets_one_line_or_does_no_harm(name, where, byte, cut):
    with tempfile.TemporaryDirectory() as folder:
        archive = packed(Path(folder, name), {"t.csv": b"A,B\n1,0\n" * 9})
        data = archive.read_bytes()
        place = int(where * len(data))
        archive.write_bytes(data[:place] + (b"" if cut else bytes([byte]) + data[place + 1 :]))
        try:
            with unpacked(archive) as file:
                assert file.read_bytes() == b"A,B\n1,0\n" * 9
        except se.InputError as error:
            assert "\n" not in str(error)
