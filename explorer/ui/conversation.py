"""Answers to the browser's requests.

Each request carries all the settings that it is about, so an answer depends on nothing else and a late or repeated one
does no harm. There are three kinds:

scene   a setting changed, or a slider was let go: the checked settings, the controls and a frame
frame   a slider is being dragged: one fit
curves  one set of the view's curves

Slow work sends notes on its progress before its answer, and stops once it is no longer wanted.
"""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from explorer.core.errors import InputError, checked_number, look_up
from explorer.core.progress import AbandonedError, watched
from explorer.core.scenario import Scenario
from explorer.plots.views import view_of
from explorer.study.bounds.options import RUNS
from explorer.study.options import SEED, SLIDERS
from explorer.study.outcome import chosen_strength
from explorer.study.pages import shown_view
from explorer.study.penalty_shapes import wide_scenario
from explorer.study.sequences import chosen_chain_strength
from explorer.study.settings import Settings, changed, from_python, model_shown, pin_of
from explorer.study.weight_space import Window, coordinates_of
from explorer.ui.controls import describe
from explorer.ui.layouts import layout_of
from explorer.ui.wire import pack

_SECONDS_BETWEEN_NOTES = 0.2

Message = dict[str, Any]


class Conversation:
    """One visitor's settings."""

    def __init__(self, opening: Settings, home: Settings) -> None:
        self.settings = opening
        self._home = home  # what Reset goes back to

    def answer(
        self, request: Message, wanted: Callable[[], bool] = lambda: True, tell: Callable[[bytes], None] | None = None
    ) -> bytes:
        address, told = {"id": request.get("id")}, time.monotonic()

        def hear(note: str) -> None:
            nonlocal told
            if not wanted():
                raise AbandonedError
            if tell and time.monotonic() - told >= _SECONDS_BETWEEN_NOTES:
                told = time.monotonic()
                tell(pack(address | {"progress": note}))

        try:
            with watched(hear):
                return pack(address | self._answer(request, wanted))
        except AbandonedError:
            return pack(address | {"abandoned": True})
        except InputError as error:
            return pack(address | {"error": str(error)})
        except Exception:
            logging.getLogger("explorer").exception("Could not answer %r", request)
            return pack(address | {"error": "These settings could not be drawn. Python's log has the details."})

    def _answer(self, request: Message, wanted: Callable[[], bool]) -> Message:
        if request["kind"] == "scene":
            settings = self._requested(request)
            reply = _scene(settings, request.get("stage"), request.get("built", ()))
            if wanted():
                self.settings = settings
            return reply
        scenario = from_python(request["query"]).scenario
        view, window = view_of(scenario), _window(request["window"], scenario)
        if request["kind"] == "frame":  # a drag starts the resampling again
            return {"drawing": view.frame(scenario.replace(runs=RUNS.default), window)}
        return {"drawing": look_up("set of curves", request["curves"], view.curves).draw(scenario, window)}

    def _requested(self, request: Message) -> Settings:
        if request.get("query") is None:
            return self.settings
        settings = changed(request["query"], request["changes"])
        scenario, action = settings.scenario, request.get("action")
        if action == "reset":
            return changed(self._home.query, scenario.only(["theme", "page", "view"]))
        if action == "resample":
            return changed(settings.query, {"seed": (scenario["seed"] + 1) % (SEED.high + 1)})
        if action == "pin":
            return changed(settings.query, {"pin": "" if scenario["pin"] else pin_of(settings)})
        if action == "choose" and scenario["m"] < 2:
            return replace(
                settings, notices=("Choosing λ takes at least two adaptation rows: one to fit, one to test.",)
            )
        if action == "choose":
            return changed(settings.query, {"strength": _chosen(scenario)})
        return settings


def _chosen(scenario: Scenario) -> float:
    """For the model on show."""
    if scenario["page"] == "sequences":
        return chosen_chain_strength(
            scenario.replace(chain_model="laplace") if scenario["view"] == "alternation" else scenario
        )
    return chosen_strength(
        wide_scenario(scenario, "kl_norm") if scenario["page"] == "penalties" else model_shown(scenario)
    )


def _scene(settings: Settings, known_stage: str | None, built: Sequence[str]) -> Message:
    scenario = settings.scenario
    view = view_of(scenario)
    at_rest, dragging = view.windows(scenario)
    stage = repr([item for item in settings.query.items() if item[0] not in SLIDERS])
    reply = {
        "view": shown_view(scenario),
        "stage": stage,
        "query": settings.query,
        "values": dict(scenario),
        "notices": settings.notices,
        "window": dragging,
        "drawing": view.frame(scenario, at_rest),
    }
    if stage != known_stage:
        reply |= {"controls": describe(settings), "backdrop": view.backdrop(scenario)}
    if reply["view"] not in built:
        reply["layout"] = layout_of(view)
    return reply


def _window(sent: Message, scenario: Scenario) -> Window:
    known = [named.weight for named in coordinates_of(scenario)]
    x, y = (known[known.index(tuple(sent[axis]))] for axis in ("x_weight", "y_weight"))
    return Window(x, y, checked_number("radius", sent["radius"]))
