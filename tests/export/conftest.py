import shutil

import pytest
from reports import write


@pytest.fixture
def export(cli, tmp_path):
    """Exports a report, given as a dict, and returns the file's path."""

    def export_report(content, to, *options):
        write(tmp_path / "report.json", content)
        cli("export", "report.json", "--to", to, "-o", f"out.{to}", *options)
        return tmp_path / f"out.{to}"

    return export_report


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs playwright, from PyPI")
    program = shutil.which("chromium") or pytest.skip("needs Chromium (Debian: chromium)")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def window(browser):
    return browser.new_context(viewport=dict(width=1280, height=900), offline=True)


@pytest.fixture
def visit(window, export):
    """Opens a report's page. The test fails on any console message, error or further request."""
    page = window.new_page()
    faults, files = [], []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("request", lambda request: request.url in files or faults.append(request.url))

    def open_page(content, *options):
        files.append(export(content, "html", *options).as_uri())
        page.goto(files[-1])
        return page

    yield open_page
    page.close()
    assert faults == []
