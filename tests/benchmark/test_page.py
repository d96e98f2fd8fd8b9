"""The leaderboard's page, in a real browser."""

import shutil

import pytest
from made_results import LUCK, NAMES, altered, entry
from playwright.sync_api import expect, sync_playwright
from scipy import stats

import ce_envs

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
NOISE = LUCK.T / 20


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """Made-up entries with awkward names on two tracks, and one's own among the published rows of `quick`."""
    made = [entry(name, LUCK + i * NOISE, earned=i / 10) for i, name in enumerate(NAMES)]
    failed = ce_envs.Results(entry("unfinished", LUCK).records[:3])
    others = entry("other", LUCK, "bandit"), entry(NAMES[2], 2 * LUCK, "bandit"), failed
    board = ce_envs.leaderboard(*made, *others, published=False)
    board.contests.extend(
        ce_envs.leaderboard(altered("mwu", "full", "mine", 3), suite="quick", track="full").contests
    )
    board.save(path := tmp_path_factory.mktemp("page") / "board.html")
    return path.as_uri()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, address):
    """Opens the page, and afterwards checks that it raised no error and asked for nothing else."""
    complaints, requests, pages = [], set(), []

    def visit(fields="", **options):
        pages.append(page := browser.new_page(**options))
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda what: complaints.append(what))
        page.on("request", lambda request: requests.add(request.url.partition("#")[0]))
        page.goto(f"{address}#{fields}")
        return page

    yield visit
    for page in pages:
        page.close()
    assert (complaints, requests) == ([], {address})


def shown(page, selector):
    return page.locator(f".contest:not([hidden]) {selector}")


def names(page):
    return shown(page, "[data-name=scores] .name")


def curves(page):
    return shown(page, "[data-kind=learning] polyline title")


def test_the_address_holds_the_view(visit):
    page = visit()
    expect(names(page)).to_have_text([*NAMES[:4], r"x|*y*\x1b[0m$^$", "unfinished"])
    colour = shown(page, f".curves polyline[data-name='{NAMES[2]}']").first.get_attribute("style")
    page.get_by_role("link", name="bandit").click()
    expect(names(page)).to_have_text(["other", NAMES[2]])
    assert shown(page, f".curves polyline[data-name='{NAMES[2]}']").first.get_attribute("style") == colour

    heading = shown(page, "[data-name=scores] th.score")
    for direction, order in ("ascending", ["other", NAMES[2]]), ("descending", [NAMES[2], "other"]):
        heading.click()
        expect(heading).to_have_attribute("aria-sort", direction)
        expect(names(page)).to_have_text(order)
    page.reload()
    expect(names(page)).to_have_text([NAMES[2], "other"])
    for _ in range(3):
        page.go_back()
    expect(names(page).first).to_have_text(NAMES[0])
    shown(page, "[data-name=scores] th.mean_return").click()  # Here the best is the highest.
    expect(names(page).nth(1)).to_have_text(NAMES[3])

    page.goto(page.url.partition("#")[0] + "#suite=gone&track=none&show=nobody&sort=x&compare=y")
    expect(names(page).first).to_have_text(NAMES[0])


def test_any_curves_can_be_shown_alone_and_ones_own_stands_out(visit):
    page = visit("suite=quick-v2&track=full")
    assert {"mine", "omwu", "sl_omwu", "bm_omwu"} < set(curves(page).all_text_contents())
    assert "tree_swap" not in curves(page).all_text_contents()
    expect(shown(page, "[data-name=scores] tbody .own .label")).to_have_text("mineyours")
    for chart, count in (".curves polyline", 4), (".returns circle", 1), (".heat tr", 3):
        expect(shown(page, f"{chart}.own")).to_have_count(count)

    shown(page, ".chooser").get_by_role("button", name="None").click()
    expect(curves(page)).to_have_count(0)
    for count, name in enumerate(["tree_swap", "bm_prm"], 1):
        shown(page, f".chooser [value={name}]").click()
        expect(curves(page)).to_have_count(count)
    sent = visit(page.url.partition("#")[2])
    expect(curves(sent)).to_have_text(["bm_prm", "tree_swap"])
    assert sorted(shown(sent, ".returns .tag").all_text_contents()) == ["bm_prm", "tree_swap"]


def test_two_agents_are_compared_with_their_paired_interval(visit):
    page = visit()
    row = shown(page, ".compare tr:has-text('Learning regret') td")
    low, high = stats.ttest_rel(2 * (LUCK + 2 * NOISE)[2], 2 * LUCK[2]).confidence_interval()
    for first, second, interval in (NAMES[2], NAMES[0], (low, high)), (NAMES[0], NAMES[2], (-high, -low)):
        shown(page, "[name=compare]").select_option(first)
        shown(page, "[name=with]").select_option(second)
        expect(row.nth(3)).to_have_text("{:#.3g} to {:#.3g}".format(*interval))
        expect(row.nth(4)).to_have_text(NAMES[0])
    expect(shown(page, ".compare tr:has-text('Reactive') td").nth(4)).to_have_text(NAMES[2])


def test_on_a_dark_phone_names_stay_in_view_and_values_can_be_reached(visit):
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "color_scheme": "dark"}
    page = visit("suite=quick-v2&track=full", **phone)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    score = shown(page, "td.score").first.bounding_box()
    assert score["x"] + score["width"] < 390
    for table in "[data-name=scores]", ".heat [data-kind=learning]":
        assert (
            shown(page, table).evaluate("t => (t.parentNode.scrollLeft = 9999, t.parentNode.scrollLeft)") > 0
        )
        assert 0 < shown(page, f"{table} tbody .label").first.bounding_box()["x"] < 30

    page.keyboard.press("Tab")
    outline = page.evaluate("getComputedStyle(document.activeElement).outline")
    assert "solid" in outline and "rgb(157, 183, 255)" in outline

    regrets = altered("mwu", "full", "mine", 3).by_scenario("regret", ["learning"])
    shown(page, ".heat [data-kind=learning] .own td").last.tap()
    for scenario in sorted(regrets)[:-3:-1]:
        where, _, value = shown(page, ".heat output").inner_text().rpartition(": ")
        assert (where, float(value)) == (
            f"mine in {scenario}",
            pytest.approx(sum(regrets[scenario]) / 3, 0.01),
        )
        page.keyboard.press("ArrowLeft")
