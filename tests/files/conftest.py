import pytest

import scm_evam as se
from scm_evam.files.models.reading import read_model_or_cohort


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes under a name, and give the path."""

    def save(content, name="file.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.unlink(missing_ok=True)  # Writing over a file makes some file systems flush it.
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def refusal(saved):
    """The message for a file that must be refused: one line, which starts with its path."""

    def message(content, name="file.csv", **options):
        path = saved(content, name)
        with pytest.raises(se.InputError) as caught:
            read_model_or_cohort(path, **options)
        assert str(caught.value).startswith(f"{path}: ")
        assert "\n" not in str(caught.value)
        return str(caught.value).removeprefix(f"{path}: ")

    return message
