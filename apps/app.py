"""Run with `panel serve apps/app.py`."""

import explorer
from explorer.ui.server import prepare_process

prepare_process()
explorer.explore().servable(title="Adaptation Explorer")
