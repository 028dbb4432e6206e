"""The wheel's command, run from a folder that has nothing to do with the checkout."""

import subprocess
import sys

from tests.browser.expected import library_readouts
from tests.browser.servers import ROOT, free_port, running


def test_the_wheel_serves_the_app_from_any_folder(visit, tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, ROOT], check=True)
    site, (wheel,) = tmp_path / "site", tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "-t", site, wheel], check=True)
    assert (site / "explorer/_bundled/apps/quickstart.ipynb").exists()
    port = free_port()
    command = [sys.executable, site / "bin/adaptation-explorer", "serve", "--no-browser", "--port", str(port)]
    with running(command, port, cwd=tmp_path, env={"PYTHONPATH": str(site)}) as address:
        assert visit().open(address).drag("m", 20).readouts() == library_readouts(5, 20)
    assert list(site.rglob("*.nbi")), "the checkout ran instead of the wheel"
