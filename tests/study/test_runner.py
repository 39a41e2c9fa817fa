import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from scipy import stats

import scm_evam as se
from scm_evam.model.genotypes import all_genotypes
from scm_evam.study import runner, tasks
from scm_evam.study.settings import Settings

SMALL = {
    "truths": ["cbn", "nk"],
    "genes": 5,
    "replicates": 2,
    "samples": 100,
    "methods": "ot",
    "sizes": [1, 2],
}
LONG = SMALL | {"replicates": 40}
COMMAND = (
    "evaluate --truths cbn,nk --genes 5 --replicates 40 --samples 100 -m ot --sizes 1,2 -o out.json"
)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def evaluate(**changes):
    return se.evaluate(**SMALL | {"workers": 1} | changes)


@pytest.fixture(scope="module")
def whole():
    return se.evaluate(**LONG, workers=1)


def test_the_table_is_tidy_and_always_has_the_rivals():
    table = evaluate(samples=[100, 50])
    keys = table[["truth", "replicate", "samples", "method", "objective"]]
    assert keys.nunique().tolist() == [2, 2, 2, 3, 3]
    assert len(keys.drop_duplicates()) == len(table) == 2 * 2 * 2 * 3 * 3
    assert set(table["method"]) == {"ot", "frequency", "conditioning"}
    assert table.query("objective == 'mutations'")["tau"].between(-1, 1).all()


def test_the_right_family_wins_on_large_cohorts():
    families = ["cbn", "hesbcn", "mhn"]
    xor = se.hesbcn(
        {"A": [], "B": [], "C": ["A", "B"], "D": ["C"]},
        {"A": 2, "B": 1.5, "C": 4, "D": 3},
        {"C": "XOR"},
    )
    truths = {"hesbcn": xor, "mhn": "dense_mhn"}
    table = evaluate(truths=truths, methods=families, genes=4, samples=50_000)
    errors = se.summarise(table, ["objective", "truth"]).loc["mutations", "effect_error"]
    for truth in truths:
        assert errors[truth].idxmin() == truth


def test_each_method_gets_its_options(monkeypatch):
    given = {}
    monkeypatch.setattr(
        tasks, "fit_cohort", lambda _, method, seed, options, **__: given.update({method: options})
    )
    se.evaluate(truths="nk", genes=3, replicates=1, workers=1)
    free = [method for method, options in given.items() if options.get("errors") == "free"]
    assert free == ["ot", "oncobn", "cbn", "hesbcn"]
    assert (len(given), given["auto"]) == (10, {"workers": 1})


def test_intervals_come_from_the_ensemble_or_from_refits():
    def measured(**changes):
        table = evaluate(truths="cbn", genes=3, replicates=1, **changes)
        assert not table["error"].any()
        known = table.query("objective == 'mutations'").set_index("method").notna()
        return [list(known.index[known[name]]) for name in ("coverage", "effect_error")]

    assert measured(methods=["auto", "ot"]) == [["auto"], ["auto", "ot", "conditioning"]]
    assert measured(bootstrap=5) == [["ot"], ["ot", "conditioning"]]


def truth_of(spec, **settings):
    stated = Settings.of(spec, genes=5, **settings)
    return tasks.truth_of(stated, tasks.Task(*stated.truths, 1, 100))


@pytest.mark.parametrize("kind", ["rmf", "mhn", "omhn"])
def test_a_fast_minority_is_the_same_truth_on_two_scales_of_time(kind):
    plain, mixed = truth_of(kind)[0], truth_of(kind, fast_share=0.2, fast_factor=16)[0]
    slow, fast = (se.predict(plain, time=time).marginals() for time in (0.25, 4))
    expected = (0.8 * slow + 0.2 * fast).tolist()
    assert se.predict(mixed, time=1).marginals().tolist() == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["rmf", "mhn"])
def test_uneven_rates_have_the_stated_spread(kind):
    def log_rates(truth):
        rules = [truth.natural[gene] for gene in truth.genes]
        most = [rule.propensity(all_genotypes(len(rule.parents))).max() for rule in rules]
        return np.log(most)

    plain = log_rates(truth_of(kind)[0])
    less, more = (np.std(log_rates(truth_of(kind, uneven=sd)[0]) - plain) for sd in (0.5, 1))
    assert more == pytest.approx(2 * less)
    assert 0.3 < more < 2


def test_a_modifier_is_a_setting_for_its_own_truth():
    truth, settings = truth_of("Dense-MHN + uneven+fast+errors+fixed")
    assert truth == truth_of("dense_mhn", uneven=1, fast_share=0.15, sampling="fixed")[0]
    assert (settings.false_negative, settings.sampling) == (0.05, "fixed")
    both = evaluate(truths=["nk", "nk+errors"])
    pd.testing.assert_frame_equal(both[both["truth"] == "nk"], evaluate(truths="nk"))
    with pytest.raises(se.InputError, match="has no rates"):
        evaluate(truths=se.example("figure1"), uneven=1)


def test_a_task_is_the_same_in_a_larger_study_and_differs_under_another_seed(whole):
    part = whole[whole["replicate"] <= 2].reset_index(drop=True)
    pd.testing.assert_frame_equal(evaluate(), part)
    assert not evaluate(seed=1)["tau"].equals(part["tau"])


@pytest.mark.parametrize(("error", "share"), [("false_positive", 0.2), ("false_negative", 0.7)])
def test_observation_errors(monkeypatch, error, share):
    cohorts = []
    monkeypatch.setattr(tasks, "fit_cohort", lambda cohort, *_, **__: cohorts.append(cohort))
    held = se.cbn({"A": []}, {"A": 1e9 * (error == "false_negative")})
    evaluate(truths=held, replicates=1, samples=20_000, **{error: min(share, 1 - share)})
    assert cohorts[0].counts @ cohorts[0].genotypes / 20_000 == pytest.approx([share], abs=0.015)


def test_a_landscape_file_is_put_on_the_scale_of_the_study():
    Path("small.csv").write_text("genotype,fitness\nWT,1\nA,1.001\n")
    truth = Settings.of("small.csv").truths["small"]
    assert se.predict(truth)["A"] == pytest.approx(0.5, abs=1e-3)


def test_a_fit_that_fails_is_a_row_and_is_counted(monkeypatch):
    fit = tasks.fit_cohort

    def failing(cohort, method, *arguments, **options):
        return 1 / 0 if method == "mhn" else fit(cohort, method, *arguments, **options)

    monkeypatch.setattr(tasks, "fit_cohort", failing)
    table = evaluate(methods=["ot", "mhn"])
    failed = table[table["method"] == "mhn"]
    assert failed["error"].str.contains("ZeroDivisionError").all()
    assert failed["tau"].isna().all()
    summary = se.summarise(table, "objective").loc["mutations"]
    assert summary.loc[["ot", "mhn"], ["truths", "failed"]].to_numpy().tolist() == [[4, 0], [0, 4]]


def test_the_interval_is_students_over_the_truths():
    table = evaluate(replicates=5, samples=[50, 100])
    own = table.query("method == 'ot' and objective == 'genotype'")
    taus = own.groupby(["truth", "replicate"])["tau"].mean().dropna()
    row = se.summarise(table, "objective").loc["genotype", "ot"]
    expected = stats.ttest_1samp(taus, 0).confidence_interval()
    assert row[["tau", "low", "high"]].tolist() == pytest.approx([taus.mean(), *expected])


def test_toml_gives_what_keywords_give_and_keywords_win():
    Path("in").mkdir()
    Path("in/small.csv").write_text('genotype,fitness\nWT,1\nA,1.1\nB,1.2\n"A, B",1.5\n')
    text = 'Truths = ["H-ESBCN", "small.csv"]\ngenes = 9\nmethods = "OT"\n'
    text += "false-positive = 0.1\nsamples = 80"
    Path("in/study.toml").write_text(text, "utf-8-sig")
    options = {"genes": 4, "replicates": 1, "workers": 1}
    given = {
        "truths": ["hesbcn", "in/small.csv"],
        "methods": "ot",
        "false_positive": 0.1,
        "samples": 80,
    }
    pd.testing.assert_frame_equal(
        se.evaluate("in/study.toml", **options), se.evaluate(**given, **options)
    )


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("genes = ", "not valid TOML.*line 1|not valid TOML.*end of document"),
        ("gene = 3", "did you mean 'genes'"),
        ("samples = []", "samples is empty"),
        ("samples = 'many'", "samples must be a number"),
        ("truths = ['fuji']", "one of cbn, hesbcn, rmf, nk"),
        ("truths = ['nk+slow']", r"\+uneven, \+fast"),
        ("fast_factor = 0.5", "1 or more"),
        ("bootstrap = 1", "bootstrap must be"),
        ("truths = ['absent.csv']", "absent.csv: cannot read"),
        ("methods = ['cpm']", "the method must be one of"),
        ("methods = ['reversible']", "a method of a study must be one of"),
        ("sampling = 'daily'", "sampling must be one of"),
        ("false_negative = 5", "from 0 to 0.5"),
        ("replicates = 1e9", "up to 1,000,000 tasks"),
    ],
)
def test_bad_settings_name_the_file_and_the_cause(text, reason):
    Path("study.toml").write_text(text)
    with pytest.raises(se.InputError, match=rf"^study\.toml: .*({reason})"):
        se.evaluate("study.toml")


def test_only_the_missing_tasks_are_run(monkeypatch):
    first, ran = evaluate(store="kept"), []
    min(Path("kept").glob("*-2-100.json")).unlink()
    monkeypatch.setattr(runner, "run_task", lambda *task: ran.append(task) or tasks.run_task(*task))
    pd.testing.assert_frame_equal(evaluate(store="kept"), first)
    assert len(ran) == 1


def test_other_settings_never_mix_in():
    Path("small.csv").write_text("genotype,fitness\nWT,1\nA,1.1\n")
    evaluate(store="kept", truths="small.csv")
    with pytest.raises(se.InputError, match="seed was 0, and is 1 now"):
        evaluate(store="kept", truths="small.csv", seed=1)
    Path("small.csv").write_text("genotype,fitness\nWT,1\nA,1.2\n")
    with pytest.raises(se.InputError, match="truths was"):
        evaluate(store="kept", truths="small.csv")
    with pytest.raises(se.InputError, match="has other files"):
        evaluate(store=".")


def test_a_damaged_task_and_a_later_version_are_named():
    evaluate(store="kept")
    min(Path("kept").glob("*-1-100.json")).write_text('{"task": ')
    with pytest.raises(se.InputError, match=r"-1-100\.json: .*delete this file"):
        evaluate(store="kept")
    Path("kept/study.json").write_text(json.dumps({"version": 2}))
    with pytest.raises(se.InputError, match="version 2 of the format"):
        evaluate(store="kept")


def test_a_store_of_version_1_opens(monkeypatch):
    shutil.copytree(Path(__file__).with_name("version1"), "kept")
    monkeypatch.setattr(runner, "run_task", pytest.fail)
    truths = ["nk", se.landscape({"WT": 1, "A": 1.1})]
    table = evaluate(store="kept", truths=truths, replicates=1)
    (stored,) = (
        json.loads(p.read_text())
        for p in Path("kept").glob("*-100.json")
        if '"nk"' in p.read_text()
    )
    assert table["tau"].tolist()[:9] == [row["tau"] for row in stored["rows"]]
    assert len(table) == 18


@pytest.mark.parametrize("output", [[], ["-o", "evaluation-abae73.csv"]])
def test_a_store_with_the_default_methods_of_version_1_resumes(output):
    kept = "evaluation-abae73.csv.tasks"
    shutil.copytree(Path(__file__).with_name("version1_defaults"), kept)
    flags = ["--truths", "nk", "--genes", "3", "--replicates", "2", "--workers", "1", *output]
    command = [sys.executable, "-m", "scm_evam", "evaluate", *flags]
    assert "1 of 2 tasks" in subprocess.run(command, capture_output=True, text=True).stderr
    table = se.evaluate(truths="nk", genes=3, replicates=2, store=kept)
    assert table.groupby("replicate")["method"].nunique().tolist() == [10, 10]
    assert table.groupby("replicate")["effect_error"].count().tolist() == [0, 18]


def started(*flags):
    """The command, once it has stored a few of its tasks."""
    command = [sys.executable, "-m", "scm_evam", *COMMAND.split(), *flags]
    process = subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
    )
    while len(list(Path().glob("out.json.tasks/*-100.json"))) < 3:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)
    return process


def assert_resumes_to(whole):
    assert len(list(Path().glob("out.json.tasks/*-100.json"))) < 80
    command = [sys.executable, "-m", "scm_evam", *COMMAND.split(), "--workers", "1"]
    assert (
        "tasks are in out.json.tasks already"
        in subprocess.run(command, capture_output=True, text=True, check=True).stderr
    )
    written = pd.DataFrame(json.loads(Path("out.json").read_text())).astype(whole.dtypes)
    pd.testing.assert_frame_equal(written, whole, check_exact=True)


def test_after_kill_9_the_same_command_resumes(whole):
    with started("--workers", "2") as process:
        os.killpg(process.pid, signal.SIGKILL)
    assert_resumes_to(whole)


def test_after_the_loss_of_a_worker_the_same_command_resumes(whole):
    with started("--workers", "2") as process:
        children = psutil.Process(process.pid).children()
        next(child for child in children if "LokyProcess" in " ".join(child.cmdline())).kill()
        errors = process.communicate()[1]
    assert process.returncode == 2
    assert "error: a worker was lost" in errors
    assert "Traceback" not in errors
    assert_resumes_to(whole)


def test_a_dask_cluster_gives_the_same_results_even_if_it_loses_a_worker(whole):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        address = cluster.scheduler_address
        worker = min(client.run(os.getpid).values())
        with started("--scheduler", address) as process:
            os.kill(worker, signal.SIGKILL)
            assert process.wait() == 0, process.stderr.read()
    written = pd.DataFrame(json.loads(Path("out.json").read_text())).astype(whole.dtypes)
    pd.testing.assert_frame_equal(written, whole, check_exact=True)
