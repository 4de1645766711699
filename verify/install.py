"""Installs the last commit as a wheel (without Node) and from a git URL, and draws a graph outside the checkout."""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from tests.manual import ROOT
from tests.servers import Server, chromium, clean_environment


def install(folder, source, **variables):
    venv.create(folder, with_pip=True)
    command = [folder / "bin/pip", "install", "--quiet", "--disable-pip-version-check", source]
    subprocess.run(command, env=clean_environment() | {"PYTHONPATH": ""} | variables, check=True)
    return folder / "bin/shapelens"


def draws_the_example(browser, folder, shapelens):
    with Server(folder, shapelens=shapelens, PYTHONPATH="", PATH="") as server:
        page = browser.new_page()
        page.goto(server.sign_in_link())
        page.get_by_role("button", name="Open an example").click()
        page.wait_for_url("**/versions/**")
        page.locator("#viewer canvas").first.wait_for()
        page.goto(f"{server.url}/api/v1/docs/")
        page.get_by_text("/api/v1/jobs/{id}/cancel/").wait_for()


def main():
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        folder = Path(name)
        subprocess.run(["git", "clone", "--quiet", ROOT, folder / "clone"], check=True)
        subprocess.run(
            [sys.executable, "-m", "build", "--outdir", folder / "dist", folder / "clone"],
            check=True,
            capture_output=True,
        )
        (wheel,) = (folder / "dist").glob("*.whl")
        draws_the_example(browser, folder / "one", install(folder / "wheel", wheel, PATH=os.devnull))
        print(f"The wheel ({wheel.stat().st_size // 1000} kB, built from the sdist) works without Node")
        draws_the_example(browser, folder / "two", install(folder / "git", f"git+file://{folder / 'clone'}"))
        print("git+file:// works")


if __name__ == "__main__":
    main()
