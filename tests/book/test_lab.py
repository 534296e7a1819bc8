"""A reader at work in a real JupyterLab."""

import json
import re
import time
from pathlib import Path

import nbformat
import pytest
from editions import PAGES
from lab_server import PATIENCE, copy_book, last_command, make_notebooks, serve
from playwright.sync_api import expect

WAIT = {"timeout": PATIENCE * 1000}
SETTING, REGRESSION = "01-setting.ipynb", "02-linear-regression.ipynb"
LEFTOVERS = r"""texts => {
    const prose = node => node.nodeType === Node.TEXT_NODE ? node.data
        : node.matches?.('pre, code, mjx-container') ? ''
        : [...node.childNodes].map(prose).join('');
    return texts.flatMap(text =>
        text.hasChildNodes() ? prose(text).match(/.*(\$|`|\*\*|\]\().*/g) ?? [] : ['not drawn']);
}"""
SEEK = """async ([found], pane) => {
    if (!found) {
        const atEnd = pane.scrollTop + pane.clientHeight >= pane.scrollHeight - 1;
        pane.scrollTop = atEnd ? 0 : pane.scrollTop + 600;
        return false;
    }
    found.scrollIntoView({block: 'center'});
    const before = found.getBoundingClientRect();
    for (let frame = 0; frame < 20; frame++) await new Promise(requestAnimationFrame);
    const after = found.getBoundingClientRect(), edge = pane.getBoundingClientRect();
    return after.top === before.top && after.bottom > edge.top && after.top < edge.bottom;
}"""


class Reader:
    def __init__(self, browser, server, home):
        self.server, self.home = server, home
        self.page = browser.new_page(viewport={"width": 1280, "height": 900})
        self.page.set_default_timeout(PATIENCE * 1000)
        self.page.route(lambda url: not url.startswith(server["url"]), lambda route: route.abort())
        # A tab in the background keeps its box, so `:visible` would match it too.
        self.notebook = self.page.locator(".jp-NotebookPanel:not([style*='opacity: 0'])")

    def open(self, name=None):
        path = f"lab/tree/{name}?reset&" if name else "?"
        self.page.goto(f"{self.server['url']}{path}token={self.server['token']}")
        self.wait_for(name or "00-start.ipynb")

    def wait_for(self, name):
        expect(self.page.locator("#jp-main-dock-panel .jp-mod-current")).to_have_text(name, **WAIT)
        self.notebook.locator(".jp-RenderedMarkdown:visible").first.wait_for()
        self.page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()

    def until(self, done):
        deadline = time.monotonic() + PATIENCE
        while not done():
            assert time.monotonic() < deadline
            self.page.wait_for_timeout(200)

    def find(self, selector, text=None):
        """Scroll until something is in the window and stays there.

        JupyterLab draws only the cells near the window, and moves or drops them as it learns
        their heights, so what was there a moment ago may have to be sought again.
        """
        found = self.notebook.locator(f"{selector}:visible", has_text=text).first
        window = self.notebook.locator(".jp-WindowedPanel-outer").element_handle()
        self.until(lambda: found.evaluate_all(SEEK, window))
        return found

    def follow(self, text, name):
        self.find("a", text).click()
        self.wait_for(name)

    def sees(self, text):
        expect(self.notebook.locator("strong", has_text=text)).to_be_in_viewport(**WAIT)

    def rewrite(self, old, new):
        self.find(".jp-CodeCell .cm-line", old).click()
        self.page.keyboard.press("Home")
        self.page.keyboard.press("Shift+End")
        self.page.keyboard.insert_text(new)

    def menu(self, title, item):
        self.page.get_by_role("menuitem", name=title, exact=True).click()
        self.page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()

    def save(self, name):
        path = self.home / "notebooks" / name
        before = path.stat().st_mtime_ns
        self.menu("File", "Save Notebook")
        self.page.get_by_text("Saving completed").wait_for()
        self.until(lambda: path.stat().st_mtime_ns != before)
        return nbformat.read(path, 4)


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    home = tmp_path_factory.mktemp("lab")
    copy_book(home)
    make_notebooks(home)
    with serve(home, last_command("lab")) as server:
        yield server, home


@pytest.fixture
def reader(browser, lab):
    reader = Reader(browser, *lab)
    yield reader
    api, token = f"{reader.server['url']}api/sessions", {"token": reader.server["token"]}
    reader.page.close()
    client = browser.new_context()
    for session in client.request.get(api, params=token).json():
        client.request.delete(f"{api}/{session['id']}", params=token, **WAIT)
    client.close()


def revise(chapter):
    notebook = nbformat.read(chapter, 4)
    notebook.cells[0].source += "\n\n**A new sentence.**"
    nbformat.write(notebook, chapter)


def test_links_lead_from_the_start_page_to_a_citation_and_a_theorem(reader):
    reader.open()
    reader.follow("the setting", SETTING)
    reader.follow("2025", "bibliography.ipynb")
    reader.sees("Hartmann 2025")

    reader.open(REGRESSION)
    link = r"\[[^\]]*\(((?:Theorem|Proposition) [\d.]+)\)\]\((?!02)([\w.-]+)#"
    text = "\n".join(
        c.source for c in nbformat.read(reader.home / "notebooks" / REGRESSION, 4).cells
    )
    statement, chapter = re.search(link, text).groups()
    reader.follow(f"({statement})", chapter)
    reader.sees(re.compile(rf"^{statement}\b"))


def test_the_server_is_private(browser, lab):
    server, _ = lab
    assert server["hostname"] == "127.0.0.1"
    stranger = browser.new_context()
    assert stranger.request.get(f"{server['url']}api/contents").status == 403
    stranger.close()


def test_work_save_update_and_reopen(reader):
    page = reader.page
    reader.open(SETTING)
    reader.rewrite("scale = 2  # try", "scale = 4")
    reader.menu("Run", "Run All Cells")
    reader.find(".jp-OutputArea", "Your example differs from the printed one")

    slider = reader.find(".slider:has(input:enabled)")
    frame = slider.locator("img:visible").get_attribute("title")
    slider.locator("input").press("ArrowRight")
    expect(slider.locator("img:visible")).not_to_have_attribute("title", frame, **WAIT)

    solution = reader.find("details", "Solution to Exercise 1.1").locator("pre")
    expect(solution).to_be_hidden()
    reader.rewrite("synthesis = ...", "synthesis = [4, 1, 2, 7]")
    page.keyboard.press("Shift+Enter")
    page.keyboard.press("Shift+Enter")
    reader.find(".jp-OutputArea", "✔ synthesis is right")
    reader.find("summary", "Solution to Exercise 1.1").click()
    expect(solution).to_be_visible(**WAIT)

    code = [cell for cell in reader.save(SETTING).cells if cell.cell_type == "code"]
    assert all(cell.execution_count for cell in code)
    outputs = [output for cell in code for output in cell.outputs]
    assert not [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]
    assert "".join(output.get("text", "") for output in outputs).count("✔") == 1

    assert "kept" not in make_notebooks(reader.home)
    revise(reader.home / "book" / SETTING)
    assert "01-setting-new-1.ipynb" in make_notebooks(reader.home)
    reader.open("00-start.ipynb")
    reader.follow("01-setting-new-1.ipynb", "01-setting-new-1.ipynb")
    reader.find("strong", "A new sentence.")
    reader.open(SETTING)
    reader.find(".cm-line", "synthesis = [4, 1, 2, 7]")
    reader.find(".jp-OutputArea", "✔ synthesis is right")


def test_a_notebook_that_was_only_run_and_saved_is_renewed(reader):
    reader.open("index.ipynb")
    reader.menu("Edit", "Clear Outputs of All Cells")
    reader.menu("Run", "Run All Cells")
    reader.find(".jp-OutputArea", "✓")
    reader.menu("View", "Expand All Code")
    reader.save("index.ipynb")
    revise(reader.home / "book/index.ipynb")
    assert "index" not in make_notebooks(reader.home)
    assert b"A new sentence." in (reader.home / "notebooks/index.ipynb").read_bytes()


@pytest.fixture
def every_cell_drawn(lab):
    folder = lab[1] / "JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/notebook-extension"
    folder.mkdir(parents=True, exist_ok=True)
    settings = folder / "tracker.jupyterlab-settings"
    settings.write_text(json.dumps({"windowingMode": "none"}), encoding="utf-8")
    yield
    settings.unlink()


@pytest.mark.parametrize("name", [f"{Path(page).name}.ipynb" for page in PAGES])
def test_a_page_is_typeset(reader, every_cell_drawn, name):
    reader.open(name)
    cells = nbformat.read(reader.home / "notebooks" / name, 4).cells
    texts = reader.notebook.locator(".jp-MarkdownOutput")
    expect(texts).to_have_count(sum(cell.cell_type == "markdown" for cell in cells), **WAIT)
    deadline = time.monotonic() + PATIENCE / 5
    while (raw := texts.evaluate_all(LEFTOVERS)) and time.monotonic() < deadline:
        reader.page.wait_for_timeout(500)
    assert not raw
    assert not texts.locator("mjx-merror, mjx-mtext[style*='red']").all_text_contents()
    assert texts.locator("img").evaluate_all("images => images.every(i => i.naturalWidth)")
    assert not reader.page.locator(".lm-TabBar-tab.jp-mod-dirty").count(), "shown as unsaved"
