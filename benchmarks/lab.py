"""Time the lab as a user meets it, in Chromium. It needs the `browser` extra and `chromium`.

Usage: python benchmarks/lab.py [--minutes 60]
"""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
from playwright.sync_api import sync_playwright

PROGRAM = [sys.executable, "-c", "from maze_agents.cli import program; program()"]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
LARGE = "--maze dfs:32x32"
ENDLESS = "--episodes 1000000000"
SPEEDS = {"200 steps a second": "5", "flat out": "9"}

# From a click to the drawing of its answer, by the page's own clock.
TIME_STEPS = """async (count) => {
    const times = [];
    for (let step = 0; step < count; step++) {
        const began = performance.now();
        await new Promise((drawn) => {
            new MutationObserver((_, watcher) => { watcher.disconnect(); drawn(); })
                .observe(document.getElementById("reports"), { childList: true });
            document.getElementById("step").click();
        });
        times.push(performance.now() - began);
        await new Promise((wake) => setTimeout(wake, 50));
    }
    return times;
}"""
# A frame counts if the run has moved on since the last one.
COUNT_FRAMES = """async (seconds) => {
    const [timeline, began] = [document.getElementById("timeline"), performance.now()];
    const first = timeline.valueAsNumber;
    let [frames, last] = [0, first];
    while (performance.now() < began + 1000 * seconds) {
        await new Promise(requestAnimationFrame);
        frames += timeline.valueAsNumber !== last;
        last = timeline.valueAsNumber;
    }
    return [frames / seconds, (last - first) / seconds];
}"""


@contextmanager
def lab(browser, flags=""):
    """A usable page, the server's process, and the seconds since the command."""
    with browser.new_page(viewport={"width": 1280, "height": 800}) as page:
        began = time.perf_counter()
        command = [*PROGRAM, "lab", "--no-browser", "--port", "0", *flags.split()]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                page.goto(re.search(r"http\S+", server.stdout.readline())[0])
                page.locator(".board canvas").wait_for()
                yield page, psutil.Process(server.pid), time.perf_counter() - began
            finally:
                server.terminate()


def start(browser, repeats):
    times = []
    for _ in range(1 + repeats):  # The first may compile.
        with lab(browser) as (_, _, seconds):
            times.append(seconds)
    print(f"Command to usable page (goal 2 s): median {statistics.median(times[1:]):.2f} s")


def steps(browser, flags):
    with lab(browser, flags) as (page, _, _):
        first, *times = page.evaluate(TIME_STEPS, 51)
    print(
        f"A step, {flags or 'Maze16'} (goal 50 ms): median {statistics.median(times):.0f} ms, "
        f"worst of 50 {max(times):.0f} ms, the first {first:.0f} ms"
    )


def frames(browser, seconds):
    with lab(browser, f"{LARGE} {ENDLESS}") as (page, _, _):
        page.click("#play")
        for name, notch in reversed(SPEEDS.items()):  # Flat out first, for arrows to draw.
            page.fill("#speed", notch)
            page.evaluate(COUNT_FRAMES, 1)
            rate, pace = page.evaluate(COUNT_FRAMES, seconds)
            print(f"32 x 32, {name} (goal 30): {rate:.0f} frames and {pace:,.0f} steps a second")


def memory(browser, minutes):
    with lab(browser, f"{LARGE} {ENDLESS}") as (page, server, _):
        inspector = page.context.new_cdp_session(page)
        page.fill("#speed", SPEEDS["flat out"])
        page.click("#play")
        print("Memory while 32 x 32 plays flat out:")
        for sixth in range(1, 7):
            page.wait_for_timeout(minutes * 10_000)
            inspector.send("HeapProfiler.collectGarbage")
            heap = inspector.send("Runtime.getHeapUsage")["usedSize"]
            print(
                f"  {sixth * minutes / 6:5.1f} min: server {server.memory_info().rss / 2**20:.0f} "
                f"MiB, page's heap {heap / 2**20:.1f} MiB, {page.inner_text('#progress')}",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=1, help="of the long play (default: 1)")
    parser.add_argument("--repeats", type=int, default=5, help="of the start (default: 5)")
    options = parser.parse_args()
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        start(browser, options.repeats)
        for flags in ["", LARGE, "--agent dqn"]:
            steps(browser, flags)
        frames(browser, seconds=5)
        memory(browser, options.minutes)


if __name__ == "__main__":
    main()
