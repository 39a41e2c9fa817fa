"""Every example in the README and the manual runs, and prints what is shown.

The public names have whole docstrings, and the reference is made from them.
"""

import doctest
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest
from numpydoc.validate import validate

import scm_evam as se
from docs import reference
from scm_evam.cli.app import main

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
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


def in_a_shell(command):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    run = subprocess.run(
        command,
        shell=True,
        env=os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1"},
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    return run.returncode, run.stdout


def in_this_process(command):
    """As a shell would run it, without the second that it takes to start Python."""
    command, _, file = command.replace("\\\n", "").partition(" > ")
    program, *arguments = shlex.split(command)
    assert program == "scm-evam"
    screen = io.StringIO()
    with redirect_stdout(io.StringIO() if file else screen), redirect_stderr(screen):
        return main(arguments), screen.getvalue()


def run_commands(block, run):
    for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
        status, printed = run(command)
        printed = re.sub(r"Compiling for this machine.*\n", "", printed)
        assert status == (2 if re.search("^error:", shown, re.M) else 0), f"{command}\n{printed}"
        assert doctest.OutputChecker().check_output(shown, printed, FLAGS), f"{command}\n{printed}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pages
def test_the_examples_print_what_is_shown(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for kind, block in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        assert kind in ("pycon", "console", "sh", "text", "json", "toml")
        if kind == "console":
            run_commands(block, in_a_shell if page == README else in_this_process)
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
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
    for file, name in re.findall(r"`([\w/]+\.py)::(\w+)`", text):
        assert f"def {name}(" in (ROOT / "tests" / file).read_text("utf-8"), name


def test_the_readme_leads_to_every_page():
    text = README.read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name})" not in text] == []


@pytest.mark.parametrize("path", DOCUMENTED)
def test_the_docstring_passes_numpydoc(path):
    errors = [error for error in validate(path)["errors"] if error[0] not in WAIVED]
    if path == "scm_evam.Mechanism":  # Python gives every Protocol the signature (*args, **kwargs).
        errors = [error for error in errors if error[0] != "PR01"]
    assert errors == []


def test_the_reference_is_up_to_date():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "run `make reference`"
