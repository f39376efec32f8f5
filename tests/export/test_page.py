"""The HTML page, in headless Chromium."""

import pytest
from export.samples import awkward, every_field, overcounted, pytorch, two_cards, with_overflow
from reports import GIB, MIB, finding, report, site

FRAMES = "#flame-graph button"
ROWS = "#site-table .site button"


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def exact_bytes(title):
    return int(title.removesuffix(" B").replace(",", ""))


def accounts(page):
    rows = page.locator("#accounts tr").evaluate_all(
        "rows => rows.map(row => [row.cells[0].textContent, row.cells[1].title])"
    )
    return {label.lstrip("\N{MINUS SIGN}= "): exact_bytes(title) for label, title in rows}


def sites_total(page):
    return exact_bytes(page.locator("#site-table tfoot [title]").first.get_attribute("title"))


def test_the_page_has_a_real_reports_figures(visit):
    content = pytorch()
    peak = content["devices"][0]["peak"]
    (allocator,) = peak["allocators"]
    page = visit(content)
    shown = accounts(page)
    assert shown["This process"] == sites_total(page) == peak["used_bytes"]
    parts = ["Driver's reserve", "Other processes", "This process", "Free"]
    assert sum(shown[part] for part in parts) == shown["Card total"]
    assert shown["modules"] == peak["context"]["modules_bytes"]
    assert shown["cached by pytorch"] == allocator["reserved_bytes"] - allocator["allocated_bytes"]
    assert texts(page, ".finding h3") == [each["rule"] for each in content["findings"]]
    assert texts(page, ".caveat") == []

    assert page.locator("#blocks .cell").count() == len(peak["blocks"][0]["cells"])
    page.locator("#blocks .cell").last.hover()
    assert "never used64 KiB" in page.text_content("#tooltip")

    for frames, kinds in [("own", 0), ("python", 1), ("all", 2)]:
        page.select_option("#flame-frames", frames)
        labels = " ".join(texts(page, FRAMES))
        assert ("module.py" in labels) + ("libc10" in labels) == kinds
        assert "resnet.py:17" in labels


def test_a_finding_leads_to_the_reading_that_it_is_about(visit):
    """The program read free memory twice, and emptied PyTorch's cache in between."""
    content = pytorch()
    before, _ = content["devices"][0]["snapshots"]
    page = visit(content)
    page.locator(".finding", has_text="framework-cache").locator("button").click()
    assert accounts(page)["This process"] == before["used_bytes"]


def test_devices_moments_and_theme_switch(visit):
    page = visit(two_cards(others=GIB, gaps=["Calls were lost."]), "--at", "warm")
    assert page.text_content("#headline") == "512 MiB used at mark 'warm'"
    assert accounts(page)["neighbour [7]"] == GIB
    simulated, incomplete = texts(page, ".caveat")
    assert simulated.startswith("Simulated:") and incomplete == "Incomplete: Calls were lost."
    page.locator(".flag", has_text="peak").locator("circle").click()
    assert sites_total(page) == 1552 * MIB
    page.select_option("#device", index=1)
    assert page.text_content("#headline") == "256 MiB used at the peak"
    page.select_option("#moment", index=1)
    assert sites_total(page) == 0

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.click("#theme")
    assert page.evaluate(background) != light


def test_the_flame_graph_switches_searches_and_zooms(visit):
    page = visit(two_cards())
    page.click("#metrics >> text=waste")
    assert texts(page, FRAMES) == [
        f"{name} · 10 MiB" for name in ("all", "app.cu:20 in tiles", "cudaMalloc")
    ]
    page.click("#metrics >> text=used")
    page.fill("#flame-search", "LOAD")
    assert texts(page, f"{FRAMES}.match") == ["app.cu:10 in load · 1 GiB"]
    assert page.text_content("#flame-status") == "Matches hold 1 GiB, 66% of all."
    page.click(f"{FRAMES}.match")
    assert texts(page, FRAMES)[1:] == ["app.cu:10 in load · 1 GiB", "cudaMalloc · 1 GiB"]
    page.click("#flame-list")
    assert sites_total(page) == GIB


def test_the_keyboard_is_enough(visit):
    page = visit(two_cards())
    page.focus("#flame-search")
    for key in ("Tab", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert texts(page, FRAMES)[1] == "app.cu:3 in main · 512 MiB"
    page.keyboard.press("Escape")
    assert page.is_hidden("#flame-reset")
    page.press("#chart", "ArrowRight")
    assert "1.52 GiB used" in page.text_content("#tooltip")


def test_sites_sort_search_group_and_open(visit):
    page = visit(two_cards(findings=[finding("granularity", sites=[2])]))
    load, main, tiles = "app.cu:10 in load", "app.cu:3 in main", "app.cu:20 in tiles"
    assert texts(page, ROWS) == [load, main, tiles]
    page.click("#site-table th >> text=Where")
    assert texts(page, ROWS) == [main, load, tiles]
    page.click("#site-table th >> text=Waste")
    assert texts(page, ROWS)[0] == tiles
    page.select_option("#site-grouping", "library")
    assert texts(page, ROWS) == ["app"]
    page.fill("#site-search", "cudamalloc LOAD")
    assert sites_total(page) == GIB
    page.click("text=Show the sites")
    assert texts(page, ROWS) == texts(page, ".stack code") == [tiles]
    page.click("#site-pick")
    assert len(texts(page, ROWS)) == 3


def test_the_timeline_zooms_and_sizes_are_exact(visit):
    page = visit(with_overflow(two_cards()))
    page.hover("#chart .failure")
    assert "18,446,744,073,709,551,615 B" in page.text_content("#tooltip")
    box = page.locator("#chart").bounding_box()
    page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.9 * box["width"], box["y"] + 100)
    page.mouse.up()
    assert page.locator("#chart .failure").count() == 0
    page.click("#timeline-reset")
    page.check("#whole-card")
    assert page.locator("#chart .failure, [data-layer=free]").count() == 2
    page.locator(ROWS).first.click()
    assert "18,446,744,073,709,551,615 B" in page.text_content(".detail")


def test_markup_in_names_stays_text(visit):
    content = awkward()
    content["frames"][0] |= dict(function="</script>", file=None, module=None)
    page = visit(content)
    page.click(ROWS)
    page.hover(f"{FRAMES} >> nth=1")
    for selector in ("#title", "#moment", ".finding", "#flame-graph", ".stack", "#tooltip"):
        assert "</script>" in page.text_content(selector)
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_a_negative_figure_is_shown_and_not_drawn(visit):
    page = visit(overcounted())
    assert (accounts(page)["unattributed"], sites_total(page)) == (-2 * MIB, 6 * MIB)
    assert "Not drawn: -2 MiB" in page.text_content("#flame-status")


def test_ten_thousand_sites_make_a_small_page(visit):
    page = visit(report(*(site(f"f{i}x", requested=512 * (i + 1)) for i in range(10_000))))
    assert sites_total(page) == 512 * sum(range(10_001))
    assert page.locator("*").count() < 2000
    assert texts(page, FRAMES)[1].startswith("10,000 smaller")
    page.fill("#site-search", "f4321x")
    assert sites_total(page) == 512 * 4322


@pytest.mark.parametrize(
    "content, about",
    [
        (every_field(), "Device"),
        (report(), "Device 0"),
        (report() | dict(devices=[]), "The process used no device."),
    ],
)
def test_unusual_reports_open(visit, content, about):
    assert visit(content).text_content("#about").startswith(about)


def test_a_window_with_no_room_gets_few_ticks(visit):
    page = visit(pytorch())
    page.set_viewport_size(dict(width=40, height=600))
    page.check("#whole-card")
    assert 0 < page.locator("#chart .grid").count() < 20
