"""The manual builds without a warning, is complete, and works in a browser when opened from files."""

import importlib
import inspect
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[1]
PAGES = sorted(page.stem for page in (ROOT / "docs").glob("*.md"))

# The words in code that lie on more than one line. A hyphen or a space may end a line, as in prose.
BROKEN_NAMES = r"""() => {
  const broken = [], range = document.createRange();
  const texts = document.createTreeWalker(document.querySelector("article"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    if (!texts.currentNode.parentElement.closest("code, h1, h2, h3, h4, td")) continue;
    for (const word of texts.currentNode.data.matchAll(/\w{4,}/g)) {
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(ROOT / "docs", folder / "docs")
    shutil.copy(ROOT / "zensical.toml", folder)
    (folder / "ce_envs").symlink_to(ROOT / "ce_envs")
    subprocess.run([sys.executable, "-m", "zensical", "build", "--strict"], cwd=folder, check=True)
    return folder / "site"


def test_every_page_is_in_the_navigation():
    navigation = tomllib.loads((ROOT / "zensical.toml").read_text(encoding="utf-8"))["project"]["nav"]
    assert sorted(re.findall(r"([\w-]+)\.md", str(navigation))) == PAGES


def test_the_reference_has_every_public_name(site):
    entries = re.findall(r'<h3 id="(ce_envs[\w.]+)"', (site / "api.html").read_text(encoding="utf-8"))
    names = [f"ce_envs.errors.{name}" for name in dir(importlib.import_module("ce_envs.errors"))]
    names = [name for name in names if name.endswith("Error")]
    for module in map(importlib.import_module, ["ce_envs", "ce_envs.games", "ce_envs.sb3", "ce_envs.plots"]):
        public = (name for name in module.__all__ if not inspect.ismodule(getattr(module, name)))
        names += [f"{module.__name__}.{name}" for name in public]

    def is_listed(name):
        """A name that `ce_envs` takes from one of the other modules is listed once, under that module."""
        return any(name.replace("ce_envs", f"ce_envs{home}") in entries for home in ("", ".games", ".errors"))

    assert [name for name in names if not is_listed(name)] == [], "add them to docs/api.md"


def test_every_formula_is_typeset(site):
    for name in PAGES:
        html = (site / f"{name}.html").read_text(encoding="utf-8")
        prose = re.sub(r"<(code|script)\b.*?</\1>", "", html, flags=re.S)
        assert not re.findall(r"\$\S.{0,30}|\\[a-zA-Z]{2,}", prose), name
    assert "<mfrac>" in (site / "mathematics.html").read_text(encoding="utf-8")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_it_works_from_files_on_a_phone_in_the_dark(site):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 390, "height": 800}, color_scheme="dark", offline=True)
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        for name in "mathematics", "api", "environments", "index":
            page.goto((site / f"{name}.html").as_uri())
            assert page.evaluate(BROKEN_NAMES) == [], name
            assert page.evaluate("document.documentElement.scrollWidth") <= 390, name
        expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "slate")

        page.get_by_role("banner").get_by_role("button", name="Search").click()
        page.get_by_placeholder("Search").fill("Grassmann")
        page.locator("a[href*='mathematics.html']", has_text="Grassmann").click()
        expect(page.locator("h1")).to_contain_text("The mathematics")
        assert [url for url in requests if not url.startswith(("file:", "data:"))] == errors == []
