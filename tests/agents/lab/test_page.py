"""The lab as a user meets it, in Chromium: `pytest -m browser`."""

import contextlib
import re
import subprocess

import pytest

import maze_gym

pytestmark = pytest.mark.browser

LAPTOP, TABLET = {"width": 1280, "height": 800}, {"width": 820, "height": 1180}
OWN_AGENT = """
from maze_agents import QLearning

class Mine(QLearning):
    def tables(self, *seeds):
        if self.settings.seed == 13 and self.episode:
            raise RuntimeError("<b>unlucky</b>")
        return super().tables(*seeds)
"""


@contextlib.contextmanager
def running(program, folder, flags):
    command = [*program, "lab", "--no-browser", "--port", "0", *flags.split()]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def expect(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect


@pytest.fixture(scope="module")
def address(browser, program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "mine.py").write_text(OWN_AGENT)
    with running(program, folder, "--agent mine.py:Mine --no-compiled") as address:
        yield address


@pytest.fixture
def visit(browser, address):
    """Opens a page as a new visitor. No script may fail, and nothing may be fetched from afar."""
    contexts, errors = [], []

    def visit(url=address, viewport=LAPTOP, **options):
        context = browser.new_context(viewport=viewport, **options)
        contexts.append(context)
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("console", lambda line: "Content Security" in line.text and errors.append(line))
        page = context.new_page()
        page.goto(url)
        page.locator(".board canvas").first.wait_for()
        return page

    yield visit
    for context in contexts:
        context.close()
    assert errors == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, name):
    page.get_by_role("radio", name=name, exact=True).check()


def enter(page, label, text):
    page.get_by_label(label, exact=True).last.fill(text)
    page.keyboard.press("Enter")


def point(page, row, column):
    """Of Maze16, in rows and columns from its top left corner."""
    box = page.locator(".board canvas").first.bounding_box()
    size = (box["width"] - 8) / 5
    return box["x"] + 4 + column * size, box["y"] + 4 + row * size


def downloaded(page):
    choose(page, "World")
    page.get_by_text("Open or download a file").click()
    with page.expect_download() as download:
        press(page, "Download")
    return maze_gym.load_maze(download.value.path().read_text())


def test_the_first_screen_fits_and_plays_to_the_optimum(visit, expect):
    page = visit()
    assert page.evaluate("document.documentElement.scrollHeight") == LAPTOP["height"]
    for part in [".board canvas", "#play", "#reports", "#regret", "#length", "#compare"]:
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    assert not re.search(
        r"- (button|radio|slider|textbox|combobox|checkbox)(?! \")",
        "\n".join(part.aria_snapshot() for part in page.locator("main, header").all()),
    )
    page.get_by_label("Speed").fill("9")
    press(page, "Play")
    expect(page.locator("#progress")).to_contain_text("100 of 100 episodes · finished")
    expect(page.locator("#length-now")).to_have_text("7")
    page.get_by_label("Time", exact=True).fill("40")
    expect(page.locator(".report h2")).to_contain_text("Step 40.")
    expect(page.locator("#length-now")).to_have_text("")


def test_the_first_update_shows_the_numbers_that_a_student_would_work_out(visit, expect):
    page = visit()
    expect(page.get_by_label("Exploration ε")).to_have_attribute("placeholder", re.compile("falls"))
    enter(page, "Step size α", "0.25")
    press(page, "Update")
    expect(page.locator(".report h2")).to_contain_text("In (3, 3) it chose right, came to (3, 4)")
    expect(page.locator(".maths").last).to_have_text(re.compile(r"^= 0 \+ 0.25 × \(1 .* = 0.25$"))
    expect(page.locator(".changes td")).to_have_text(["q (3, 3) →", "0", "0.25"])
    page.mouse.move(*point(page, 3.5, 3.5))
    expect(page.locator(".cell-card table").first.locator("td")).to_have_text(
        ["0.25", "1", "−0.75", re.compile(r"\d")]
    )
    press(page, "Back")
    expect(page.locator(".changes")).to_have_count(0)


def test_each_layer_colours_a_cell_as_its_legend_says(visit, expect):
    page = visit()
    read = """(canvas) => [...canvas.getContext("2d").getImageData(
        canvas.width * 0.63, canvas.height * 0.78, 1, 1).data].slice(0, 3)"""
    # The cell before the goal is worth 1, and nothing has been learned of it yet.
    for layer, title, end in [
        ("Exact values", "Exact value V*", -1),
        ("Difference", "Learned − exact", 0),
        ("Visits", "Visits (log scale)", 0),
        ("Learned values", "Highest learned Q", 0),
    ]:
        choose(page, layer)
        expect(page.locator("#legend-title")).to_have_text(title)
        stops = re.findall(r"(\d+), (\d+), (\d+)", page.get_attribute("#legend-ramp", "style"))
        assert page.locator(".board canvas").evaluate(read) == list(map(int, stops[end]))


def test_drawing_with_the_mouse_and_a_world_with_no_way_out(visit, expect):
    page = visit()
    press(page, "Episode")
    expect(page.locator("#progress")).to_contain_text("1 of 100")
    choose(page, "Wall")
    page.mouse.click(*point(page, 3.5, 4))
    expect(page.locator(".report")).to_contain_text("The goal cannot be reached")
    expect(page.locator("#play")).to_be_disabled()
    press(page, "Undo")
    expect(page.locator("#play")).to_be_enabled()
    expect(page.locator("#progress")).to_contain_text("1 of 100")

    page.mouse.move(*point(page, 1.05, 1.5))
    page.mouse.down()
    page.mouse.move(*point(page, 0.9, 3), steps=4)
    page.mouse.up()
    for tool, place in [("Trap", (3.5, 0.5)), ("Reward", (2.5, 3.5)), ("Start", (2.5, 0.5))]:
        choose(page, tool)
        page.mouse.click(*point(page, *place))
    maze, before = downloaded(page), maze_gym.load_maze("maze16")
    assert (maze.traps, maze.starts, maze.rules.cell_reward) == ([(3, 0)], [(2, 0)], {(2, 3): -1})
    assert (maze.right_walls == before.right_walls).all()
    assert (maze.lower_walls != before.lower_walls).sum() == 2
    assert not maze.lower_walls[0, :4].any()


def test_drawing_with_the_keyboard_alone(visit):
    page = visit()
    page.get_by_role("radio", name="Look").focus()
    for key in ["ArrowDown"] * 2 + ["Tab"] * 4 + ["ArrowRight", "Enter", "ArrowDown"]:
        page.keyboard.press(key)
    page.keyboard.press("Shift+ArrowLeft")
    maze = downloaded(page)
    assert (maze.open[0, 1], maze.right_walls[1, 0]) == (False, True)


def test_drawing_with_a_finger_on_a_dark_tablet(visit, expect):
    page = visit(viewport=TABLET, has_touch=True, color_scheme="dark")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    assert page.evaluate("document.documentElement.scrollWidth") == TABLET["width"]
    page.touchscreen.tap(*point(page, 1.5, 1.5))
    expect(page.locator(".cell-card h3")).to_have_text("Cell (1, 1)")
    choose(page, "Block")
    finger = page.context.new_cdp_session(page)
    for kind, column in [("touchStart", 1.5), ("touchMove", 2.5), ("touchMove", 3.5)]:
        x, y = point(page, 0.5, column)
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert downloaded(page).open[0].tolist() == [True, False, False, False, False]


def test_a_link_restores_two_agents_and_an_edited_world(visit, expect):
    page = visit(permissions=["clipboard-read", "clipboard-write"])
    enter(page, "Step size α", "7")
    expect(page.locator(".refusal")).to_contain_text("must be from 0 to 1")
    enter(page, "Step size α", "0.5")
    expect(page.locator(".refusal")).to_have_count(0)
    press(page, "Compare side by side")
    page.get_by_label("Agent B").select_option("value-iteration")
    choose(page, "World")
    enter(page, "Slip", "0.2")
    press(page, "Copy link")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()

    other = visit(page.evaluate("navigator.clipboard.readText()"))
    expect(other.locator(".board h2")).to_have_text(["AMine", "BValue iteration"])
    expect(other.get_by_label("Step size α")).to_have_value("0.5")
    expect(other.get_by_label("Slip")).to_have_value("0.2")
    press(other, "Step")
    expect(other.locator(".report h2")).to_contain_text(["Step 1.", "Sweep 1."])
    press(other, "Train command")
    expect(other.locator("dialog textarea").first).to_have_value(re.compile("train .*--alpha 0.5"))
    press(other, "Close")
    press(other, "Save run")
    expect(other.locator("dialog")).to_contain_text("The run is in runs/lab-")


def test_a_reload_loses_nothing_and_a_duplicate_goes_its_own_way(visit, expect):
    page = visit()
    page.get_by_role("combobox", name="World").select_option("saito")
    choose(page, "Visits")
    press(page, "Step")
    expect(page.locator(".report h2")).to_contain_text("Step 1.")
    page.reload()
    expect(page.locator(".report h2")).to_contain_text("Step 1.")
    expect(page.locator("#legend-title")).to_contain_text("Visits")

    with page.expect_popup() as popup:  # It gets a copy of the storage, as a duplicated tab does.
        page.evaluate("void open(location.href)")
    expect(popup.value.locator("#world")).to_have_value("saito")
    press(popup.value, "Episode")
    expect(popup.value.locator("#progress")).to_contain_text("1 of")
    press(page, "Step")
    expect(page.locator(".report h2")).to_contain_text("Step 2.")


def test_a_dropped_files_name_and_an_agents_error_stay_text(visit, expect):
    page = visit()
    drop = """([name, text]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(drop, ["<i>empty.txt", ""])
    expect(page.locator("#message-text")).to_contain_text("<i>empty.txt: ")
    page.evaluate(drop, ["<i>hall.txt", "S..G\n"])
    expect(page.locator("#world")).to_have_value("<i>hall.txt")
    page.get_by_text("More settings").click()
    enter(page, "Seed", "13")
    press(page, "Play")
    expect(page.get_by_text("RuntimeError: <b>unlucky</b> (mine.py, line 7)")).to_be_visible()
    enter(page, "Seed", "1")
    press(page, "Episode")
    expect(page.locator(".report h2")).to_contain_text("reached the goal")


def test_a_link_to_a_missing_agent_and_a_server_that_has_gone_are_said(visit, program, expect):
    link = visit().url.partition("#")[2]
    with running(program, ".", "--agent policy-iteration") as address:
        page = visit(f"{address}#{link}")
        expect(page.locator("#message")).to_contain_text("'Mine', which this lab does not have")
    expect(page.locator("#gone")).to_contain_text("server has stopped")
    press(page, "Try again")
    expect(page.locator("#gone")).to_contain_text("Still stopped")
