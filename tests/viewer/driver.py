"""The viewer as a person uses it."""

import re
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit
from xml.etree import ElementTree

from playwright.sync_api import expect

from tests.servers import until

AXE = Path(__file__).parents[2] / "frontend/node_modules/axe-core/axe.min.js"
DRAWN = "() => performance.getEntriesByName('graph-drawn').length"
SVG_TEXT = "{http://www.w3.org/2000/svg}text"

expect.set_options(timeout=20_000)


class Viewer:
    def __init__(self, page, url):
        self.page = page
        page.goto(url)
        page.wait_for_function(DRAWN)
        self.rows = page.get_by_role("treeitem")
        self.panel = page.get_by_role("tabpanel")
        self.verdict = page.locator(".verdict")
        self.selected = page.get_by_role("treeitem", selected=True)
        self.canvas = page.get_by_role("img", name="The graph")

    def row(self, title):
        """The first row of the outline that starts with these words."""
        return self.rows.filter(has_text=re.compile(f"^{re.escape(title)}( |$|[!•+−~])")).first

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=isinstance(name, str) or None).first

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def size(self, name):
        return self.page.get_by_role("spinbutton", name=name, exact=True).first

    def enter(self, label, text):
        field = self.page.get_by_label(label, exact=True)
        field.fill(text)
        field.press("Enter")

    def search(self, query):
        self.page.get_by_role("searchbox").fill(query)
        return self.page.get_by_role("region", name="Search results")

    def select(self, query):
        """Selects the first node that a search finds."""
        self.search(query).get_by_role("button").first.click()
        self.search("")

    @contextmanager
    def holding(self, pattern):
        """Keeps the next such request from the server until the block ends."""
        held = []
        self.page.route(pattern, lambda route: held.append(route), times=1)
        yield
        # The page can show that it waits before it sends, and Playwright runs handlers only during its own calls.
        until(lambda: self.page.evaluate("true") and held, f"a request to {pattern}")[0].continue_()

    def settle(self):
        """Waits for the graph and the address to catch up. Whatever reads the page only once needs this first."""
        expect(self.page.locator(".workspace")).to_have_attribute("data-settled", "true")

    def address(self):
        self.settle()
        return self.page.evaluate("location.href")

    def back(self):
        self.settle()
        self.page.go_back()

    def forward(self):
        self.settle()
        self.page.go_forward()

    def camera(self):
        return [float(part) for part in parse_qs(urlsplit(self.address()).fragment)["at"][0].split("_")]

    def menu(self, entry):
        self.button("Save or export").click()
        self.button(entry).click()

    def save(self, entry, path):
        self.settle()
        with self.page.expect_download() as download:
            self.menu(entry)
        download.value.save_as(path)
        return path

    def drawn_texts(self, folder):
        """Every piece of text on the graph with its place, read from the SVG, which the canvas's painter draws."""
        root = ElementTree.parse(self.save("Save as SVG", folder / "graph.svg")).getroot()
        return [(each.text, float(each.get("x")), float(each.get("y"))) for each in root.iter(SVG_TEXT)]

    def click_text(self, text, folder):
        """Clicks the topmost place on the canvas where this text is."""
        y, x = min((y, x) for found, x, y in self.drawn_texts(folder) if found == text)
        middle, top, zoom = self.camera()
        width = self.canvas.bounding_box()["width"]
        self.canvas.click(position={"x": width / 2 + (x + 3 - middle) * zoom, "y": (y - 4 - top) * zoom})

    def serious_findings(self):
        self.page.evaluate(AXE.read_text())
        violations = self.page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        return [
            (each["id"], each["nodes"][0]["html"], each["nodes"][0]["failureSummary"])
            for each in violations
            if each["impact"] in ("serious", "critical")
        ]
