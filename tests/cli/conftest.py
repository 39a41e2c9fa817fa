import json
from typing import NamedTuple

import pytest

from scm_evam.cli.app import main


class Run(NamedTuple):
    status: int
    out: str
    err: str

    def records(self, key):
        assert self.status == 0, self.err
        return {record[key]: record for record in json.loads(self.out)}


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return Run(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run


@pytest.fixture
def no_pictures(monkeypatch):
    """Drawing takes most of a report's time, and tests/report draws every picture."""
    for name in ("inline", "inline_both"):
        monkeypatch.setattr(f"scm_evam.report.page.{name}", lambda plot: "")
