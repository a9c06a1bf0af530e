"""Takes the README's picture from a fresh demo: `.venv/bin/python scripts/screenshot.py`."""

import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from headrace.local.processes import LOOPBACK, free_port

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "canvas.png"
OFFLINE = [f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}"]


def photograph(page: Page, password: str) -> None:
    page.goto("/")
    page.get_by_label("User name").fill("admin")
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="shop_daily_sales").first.click()
    page.get_by_role("button", name="Run", exact=True).click()
    page.get_by_role("dialog").get_by_role("button", name="Run", exact=True).click()
    expect(page.get_by_role("button", name="Rerun all")).to_be_visible(timeout=60_000)
    page.get_by_role("tab", name=re.compile("Nodes")).click()
    page.mouse.move(0, 0)
    page.screenshot(path=PICTURE, animations="disabled")


def main() -> None:
    port, password = free_port(), secrets.token_urlsafe()
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        server = subprocess.Popen(
            [sys.executable, "-m", "headrace.cli", "up", "--demo", f"--port={port}"],
            env=os.environ | {"HEADRACE_HOME": home, "HEADRACE_ADMIN_PASSWORD": password},
            stdout=subprocess.PIPE,
            text=True,
        )
        try:
            if not any("Ctrl-C" in line for line in server.stdout or ()):
                raise SystemExit("Headrace did not start.")
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=OFFLINE
            )
            page = browser.new_page(
                base_url=f"http://{LOOPBACK}:{port}", viewport={"width": 1440, "height": 860}
            )
            photograph(page, password)
        finally:
            server.send_signal(signal.SIGTERM)
            server.wait()


if __name__ == "__main__":
    main()
