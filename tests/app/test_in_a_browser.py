"""The app as it is used: the command in a process of its own, and Chromium."""

import http.client
import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

import scm_evam as se
from scm_evam.workflow.bundles import MOST_BYTES
from tests.support.models import random_mhn

STUDY = Path(__file__).parents[2] / "examples/data/study"
ODD = ["<img src=x onerror=alert(1)>", "<b>$(touch it)</b>", "-\"'&amp;"]
SCREENS = ["Answer", "Try a treatment", "One patient", "Check the fit", "Download", "Draw a model"]
DROPPED = """([name, text]) => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([text], name));
  return transfer;
}"""
PATIENCE = 120  # In seconds. A first run compiles the kernels.
expect.set_options(timeout=1000 * PATIENCE)


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as driver:
        arguments = ["--disable-background-networking", "--disable-gpu"]
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)


@contextmanager
def started(folder):
    """Its stand-in for the user's browser notes the address that it is given."""
    (scratch := folder / "temporary").mkdir()
    opener = folder / "opener"
    opener.write_text(f'#!/bin/sh\necho "$1" > "{folder}/opened"\n')
    opener.chmod(0o700)
    with psutil.Popen(
        [sys.executable, "-m", "scm_evam", "app"],
        env=os.environ | {"TMPDIR": str(scratch), "BROWSER": str(opener)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            address = process.stdout.readline().split()[-1]
            port = int(address.rpartition(":")[2])
            yield SimpleNamespace(process=process, address=address, port=port, scratch=scratch)
        finally:
            if process.poll() is None:
                process.kill()


@contextmanager
def opened(browser, app, width=1280):
    """A tab that must load nothing from elsewhere, run no alert and have no complaint."""
    page, faults = browser.new_page(viewport={"width": width, "height": 800}), []
    page.set_default_timeout(1000 * PATIENCE)
    page.on("request", lambda r: r.url.startswith(app.address + "/") or faults.append(r.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    page.goto(app.address)
    page.wait_for_function("() => Shiny.shinyapp?.isConnected()")
    yield page
    assert faults == []
    page.close()


def give(page, name, content):
    page.set_input_files("#files", {"name": name, "mimeType": "", "buffer": content})


def go_to(page, screen):
    page.get_by_role("tab", name=screen).click()


def download(page, label, folder):
    with page.expect_download() as event:
        page.get_by_role("link", name=label).click()
    event.value.save_as(path := folder / event.value.suggested_filename)
    return path


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def uploads(app, name):
    return [folder for folder, _, names in os.walk(app.scratch) if name in names]


def answer_to(app, path="/", method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", app.port, timeout=PATIENCE)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    connection.close()
    return response


def it_is_local_and_answers_no_other_site(browser, app, folder):
    listening = [c.laddr for c in app.process.net_connections() if c.status == "LISTEN"]
    assert listening == [("127.0.0.1", app.port)]
    eventually(lambda: (folder / "opened").exists() and (folder / "opened").read_text())
    assert (folder / "opened").read_text().strip() == app.address
    policy = answer_to(app).getheader("Content-Security-Policy")
    assert "default-src 'self';" in policy and "frame-ancestors 'none'" in policy
    socket = {
        "path": "/websocket/",
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec_WebSocket_Version": "13",
        "Sec_WebSocket_Key": "A" * 22 + "==",
    }
    own = {"Host": f"localhost:{app.port}", "Origin": f"http://localhost:{app.port}"}
    assert [answer_to(app, **own).status, answer_to(app, **own, **socket).status] == [200, 101]
    for foreign in (
        {"Host": f"other.example:{app.port}", "Origin": f"http://other.example:{app.port}"},
        {"Host": "localhost.other.example"},
        {"Origin": "https://other.example"},
        {"Origin": f"http://127.0.0.1:{app.port + 1}"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
    ):
        assert answer_to(app, **foreign).status == 403, foreign
        assert answer_to(app, **foreign, **socket).status == 403, foreign
    assert answer_to(app, method="POST", Content_Length=str(MOST_BYTES + 1)).status == 413


def a_bad_file_gets_one_line_and_the_page_lives_on(browser, app, folder):
    with (folder / "huge.csv").open("wb") as huge:
        huge.truncate(MOST_BYTES + 1)
    bomb = bytearray(zipped({"a.csv": "0"}))
    size = bomb.index(b"PK\x01\x02") + 24
    bomb[size : size + 4] = (2**31).to_bytes(4, "little")
    (folder / "own.csv").write_text("A,B\n1,0\n")
    with opened(browser, app) as page:
        line = page.get_by_role("alert")
        for name, content, cause in (
            ("empty.csv", b"", "the file is empty"),
            ("up.zip", zipped({"../../../../../../out": "1"}), "the path '../.* leads out.*"),
            ("bomb.zip", bytes(bomb), "it would unpack to over 256 MiB.*"),
            ("<i>.json", b"{1", ".*JSON.*"),
        ):
            give(page, name, content)
            expect(line).to_have_text(re.compile(rf"^\s*{name}: {cause}\s*$"))
        page.set_input_files("#files", folder / "huge.csv")
        expect(line).to_contain_text("huge.csv: the file has 2 GiB, and the limit here is 2 GiB")
        claim = [{"name": "own.csv", "size": 8, "type": "", "datapath": str(folder / "own.csv")}]
        page.evaluate("(claim) => Shiny.setInputValue('files', claim)", claim)
        expect(line).to_contain_text("own.csv: this file was not uploaded")
        assert (folder / "own.csv").exists() and not list(folder.rglob("out"))
        page.get_by_role("button", name="Four genes").click()
        page.wait_for_selector("#objective")
        page.click("#analyse")
        expect(page.locator("#answer .verdict")).to_contain_text("Best target: A")
        # The paper's Fig. 1: without C, A is as common as ever. Where C is lacking it is not.
        go_to(page, "Try a treatment")
        page.select_option("#target", "C")
        row = page.locator("#outcome tr", has=page.get_by_text("A", exact=True))
        expect(row.locator("td")).to_have_text(["A", "50.0%", "50.0%", "23.1%"])


def every_screen_fits_a_phone_and_names_stay_text(browser, app, folder):
    truth = se.cbn(
        {ODD[0]: [], ODD[1]: ODD[:1], ODD[2]: []}, dict(zip(ODD, (2, 2, 0.3), strict=True))
    )
    se.sample(truth, 300).assign(spare=0).to_csv(file := folder / "my <b>'s.csv", index=False)
    with opened(browser, app, width=390) as page:
        page.set_input_files("#files", file)
        expect(page.locator("#contents")).to_contain_text("my <b>'s.csv: 300 samples and 4 genes")
        page.fill("#reading_genes", ", ".join(reversed(ODD)))
        page.keyboard.press("Enter")
        expect(page.locator("#subject")).to_contain_text("3 genes")
        page.get_by_text("More choices").click()
        page.select_option("#method", "cbn")
        page.click("#analyse")
        expect(page.locator("#answer .verdict")).to_contain_text(f"Best target: {ODD[0]}")
        ready = [
            "#ranking svg",
            "#outcome table",
            "#outlook svg",
            "#match svg",
            "#report a",
            ".board",
        ]
        for screen, selector in zip(SCREENS, ready, strict=True):
            go_to(page, screen)
            if screen == "One patient":
                page.locator("#has").get_by_text(ODD[0]).click()
                expect(page.locator("#outlook")).to_contain_text("Likeliest to come next")
            page.wait_for_selector(selector)
            assert page.evaluate("() => document.documentElement.scrollWidth") == 390, screen
        assert page.locator("main img, #subject b, td b, .verdict b").count() == 0
        go_to(page, "Check the fit")
        for family in ("fitness landscape", "oMHN", "MHN"):
            page.locator("#families").get_by_text(family, exact=True).click()
        page.click("#compare")
        ranks = pd.read_csv(download(page, "Download the ranks", folder), index_col=0)
        assert ranks.loc[ODD[0]].to_dict() == {"ot": 1, "hyperhmm": 1}
        go_to(page, "Download")
        assert "Best target" in download(page, "Download the report", folder).read_text("utf-8")
        assert se.read(download(page, "Download the model", folder)).genes == tuple(ODD[::-1])
        ranking = pd.read_csv(download(page, "The ranking (CSV)", folder))
        script = download(page, "Download the command", folder).read_text()
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["sh", "-c", script.strip() + " --json"]
    repeated = subprocess.check_output(command, cwd=folder, env=os.environ | {"PATH": path})
    assert [row["value"] for row in json.loads(repeated)] == pytest.approx(list(ranking["value"]))
    assert not (folder / "it").exists()


def a_drawn_model_can_be_treated(browser, app, folder):
    with opened(browser, app) as page:
        go_to(page, "Draw a model")
        for gene in ("EGFR", "STK11"):
            page.get_by_label(f"Remove {gene}", exact=True).click()
            expect(page.locator(".board")).not_to_contain_text(gene)
        for name in ("KRAS", "B"):
            page.fill("#new_gene", name)
            page.keyboard.press("Enter")
            expect(page.locator("#slip" if name == "KRAS" else ".board")).to_contain_text(name)
        page.locator(".board").get_by_text("KRAS").click()
        page.wait_for_selector(".board [aria-pressed=true]")
        page.locator(".board").get_by_text("B").click()
        page.wait_for_selector(".board path", state="attached")
        page.get_by_label("What an arrow means").select_option("needs")
        expect(page.locator("#numbers")).to_contain_text("waits for")
        page.get_by_label("Rate of B").fill("3")
        page.keyboard.press("Tab")
        # KRAS comes with the chance 1/2, and B then with 3/4.
        expect(page.locator("#drawn_verdict")).to_contain_text("from 0.875 to 0")
        page.click("#use_drawing")
        page.locator("#answer").get_by_role("button", name="Try a treatment").click()
        outcome = page.locator("#outcome")
        page.fill("#strength", "40")
        expect(outcome).to_contain_text("30.0%")
        page.fill("#at", "1")
        # A responding tumour is eliminated if it has KRAS, and is not yet sampled, at time 1.
        eliminated = 0.4 * np.exp(-1) * (1 - np.exp(-1))
        expect(outcome).to_contain_text(f"It eliminates {eliminated:.0%} of the tumours")


def tabs_share_nothing_and_work_can_be_cancelled(browser, app, folder):
    study = {f"lung/{f.relative_to(STUDY)}": f.read_text() for f in STUDY.rglob("*.txt")}
    slow = random_mhn([f"G{number}" for number in range(18)], np.random.default_rng(0))
    se.write(se.Ensemble([slow] * 200), folder / "slow.json")
    with opened(browser, app) as page, opened(browser, app) as other:
        give(other, "lung.zip", zipped(study))
        expect(other.locator("#question")).to_contain_text("Longer survival (OS)")
        page.set_input_files("#files", folder / "slow.json")
        page.wait_for_selector("#objective")
        page.click("#analyse")
        expect(page.locator("#progress")).to_contain_text(re.compile(r"\d+ of \d+ done"))
        go_to(other, "Answer")
        expect(other.locator("#answer")).to_contain_text("Choose your data")
        assert "slow.json" not in other.content() and "lung.zip" not in page.content()
        page.click("#cancel")
        expect(page.locator("#answer")).to_contain_text("This was cancelled")
        spent = app.process.cpu_times().user
        eventually(lambda: app.process.cpu_percent(0.2) == 0)
        assert app.process.cpu_times().user - spent < 5, "the ranking went on"
        assert uploads(app, "lung.zip")
    eventually(lambda: not uploads(app, "lung.zip"))


def nothing_is_kept_once_the_terminal_is_closed(browser, app, folder):
    with opened(browser, app) as page:
        dropped = page.evaluate_handle(DROPPED, ["kept.csv", "A,B\n1,0\n0,1\n"])
        page.dispatch_event("h1", "drop", {"dataTransfer": dropped})
        expect(page.locator("#contents")).to_contain_text("2 samples")
        assert uploads(app, "kept.csv")
        app.process.send_signal(signal.SIGHUP)
        assert app.process.stdout.read().splitlines()[1:] == []
        app.process.wait(PATIENCE)
        assert list(app.scratch.iterdir()) == []
        expect(page.locator("#ended")).to_be_visible()


def test_the_app_from_its_start_to_its_end(browser, tmp_path, subtests):
    """One test, since each process that runs a part of it would start a server and a browser."""
    with started(tmp_path) as app:
        for part in (
            it_is_local_and_answers_no_other_site,
            a_bad_file_gets_one_line_and_the_page_lives_on,
            every_screen_fits_a_phone_and_names_stay_text,
            a_drawn_model_can_be_treated,
            tabs_share_nothing_and_work_can_be_cancelled,
            nothing_is_kept_once_the_terminal_is_closed,
        ):
            with subtests.test(part.__name__):
                part(browser, app, tmp_path)
