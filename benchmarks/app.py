"""The app: from a change of target or treatment in a real browser until the result shows."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil
from harness import ROOT, report, shared
from playwright.sync_api import Page, sync_playwright

import scm_evam as se

# Gives the seconds until a result shows. `exact` gives those until it is no first look.
CHANGE = """([selector, value]) => new Promise((shown) => {
  const field = document.querySelector(selector), outcome = document.querySelector("#outcome");
  const began = performance.now(), seconds = () => (performance.now() - began) / 1000;
  let madeExact;
  window.exact = new Promise((resolve) => { madeExact = resolve; });
  const observer = new MutationObserver(() => {
    if (!outcome.querySelector("table") || outcome.querySelector(".stale")) return;
    requestAnimationFrame(() => shown(seconds()));
    if (outcome.textContent.includes("first look")) return;
    observer.disconnect();
    requestAnimationFrame(() => madeExact(seconds()));
  });
  observer.observe(outcome, { childList: true, subtree: true });
  if (field.type === "radio") return field.click();
  field.value = value;
  field.dispatchEvent(new Event("change", { bubbles: true }));
})"""


def measure(page: Page, server: psutil.Process, what: str, changes: list[tuple[str, str]]) -> None:
    """The slowest of the changes, after one that loads the kernels."""
    times = []
    for change in changes:
        before = sum(server.cpu_times()[:2])
        shown, cpu = page.evaluate(CHANGE, change), sum(server.cpu_times()[:2]) - before
        exact = page.evaluate("() => window.exact")
        times.append([shown, cpu, exact, sum(server.cpu_times()[:2]) - before])
    shown, cpu, exact, whole_cpu = np.max(times[1:], axis=0)
    report(f"{what}: shown", shown, "s", most=0.5)
    report(f"{what}: server's CPU", cpu, "s", most=0.5)
    if exact > shown + 0.05:
        report(f"{what}: first look made exact", exact, "s")
        report(f"{what}: server's CPU until exact", whole_cpu, "s")


def explore(page: Page, server: psutil.Process, name: str, file: Path) -> None:
    page.set_input_files("#files", file)
    page.wait_for_selector("#objective")
    page.click("#analyse")
    page.locator("#answer").get_by_role("button", name="Try a treatment").click()
    page.wait_for_selector("#outcome table")
    genes = page.locator("#target option").all_text_contents()
    cases = {
        "target": [("#target", gene) for gene in genes[1:]],
        "strength": [("#strength", value) for value in ("90", "50", "20", "75")],
        "time, at 75% strength": [("#at", value) for value in ("0.1", "0.5", "1", "2")],
        "kind, late": [(f"[value={kind}]", "") for kind in ("slow", "inactivate", "kill", "slow")],
    }
    for what, changes in cases.items():
        measure(page, server, f"app, {name}: {what}", changes)


def main() -> None:
    cohort = se.read_cohort(shared("data/cohorts/luad12.csv"))
    command = [sys.executable, "-m", "scm_evam", "app", "--no-browser"]
    with (
        tempfile.TemporaryDirectory() as scratch,
        sync_playwright() as driver,
        psutil.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as server,
    ):
        try:
            address = server.stdout.readline().split()[-1]
            browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
            for name, method in {"MHN of 12": "mhn", "ensemble of 12": "auto"}.items():
                se.write(se.fit(cohort, method), file := Path(scratch, "model.json"))
                page = browser.new_page()
                page.goto(address)
                page.wait_for_function("() => Shiny.shinyapp?.isConnected()")
                explore(page, server, name, file)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
