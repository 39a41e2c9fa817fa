"""Every example in the README and the manual runs, and prints what is shown.

The public names have whole docstrings, and the reference is made from them.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numpydoc.validate import validate

import scm_evam as se
from docs import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
DOCUMENTED = [
    one
    for path, thing in reference.public_names()
    if path not in reference.CONSTANTS
    for one in (path, *dict(reference.documented_methods(path, thing)))
]
# numpydoc's rules that we do not follow: the summary on a line below the quotes, and an Extended
# Summary, See Also and Examples everywhere.
WAIVED = {"GL01", "ES01", "SA01", "EX01"}


def run_commands(block):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1"}
    for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
        run = subprocess.run(
            command,
            shell=True,
            env=environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        printed = re.sub(r"Compiling for this machine.*\n", "", run.stdout)
        status = 2 if re.search("^error:", shown, re.M) else 0
        assert run.returncode == status, f"{command}\n{printed}"
        assert doctest.OutputChecker().check_output(shown, printed, FLAGS), f"{command}\n{printed}"


@pages
def test_the_examples_print_what_is_shown(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for kind, block in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        assert kind in ("pycon", "console", "sh", "text", "json", "toml")
        if kind == "console":
            run_commands(block)
        elif kind == "pycon":
            test = doctest.DocTestParser().get_doctest(block, namespace, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            namespace = test.globs
        elif kind == "toml":  # The command after it reads this file.
            Path("study.toml").write_text(block)
        elif kind == "json":
            Path("typed.json").write_text(block)
            se.read("typed.json")
        elif kind == "sh":  # These set the project up, so CI itself runs them.
            ci = [line.strip() for line in (ROOT / ".ci/run").read_text().splitlines()]
            assert all(line.partition("#")[0].strip() in ci for line in block.splitlines())


@pages
def test_links_and_named_tests_exist(page):
    text = page.read_text("utf-8")
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for file, name in re.findall(r"`([\w/]+\.py)::(\w+)`", text):
        assert f"def {name}(" in (ROOT / "tests" / file).read_text("utf-8"), name


@pytest.mark.parametrize("path", DOCUMENTED)
def test_the_docstring_passes_numpydoc(path):
    errors = [error for error in validate(path)["errors"] if error[0] not in WAIVED]
    if path == "scm_evam.Mechanism":  # Python gives every Protocol the signature (*args, **kwargs).
        errors = [error for error in errors if error[0] != "PR01"]
    assert errors == []


def test_the_reference_is_up_to_date():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "run `make reference`"
