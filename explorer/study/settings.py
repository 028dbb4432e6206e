"""Every option of the Adapt page, and the way from unchecked values to a `Scenario`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from explorer.core.errors import InputError
from explorer.core.fitting import Weight
from explorer.core.options import Choice, Number, Option, Subset, Switch
from explorer.core.scenario import Scenario
from explorer.datasets import DATASETS
from explorer.estimators.adaptation import METHODS
from explorer.families import FAMILIES
from explorer.penalties import PENALTIES
from explorer.study.data import Data, data_of
from explorer.study.data_space import axis_choices

STRENGTH = Number(key="strength", label="strength λ", default=5.0, low=1e-4, high=100.0, log=True)
# The opening seed is one whose vowel errors are close to the mean over seeds.
SEED = Number(key="seed", label="Seed", default=4, low=0, high=999_999, help="Picks the target rows and their order.")
SLIDERS = ("strength", "m")
CURVES = {name: penalty.label for name, penalty in PENALTIES.items() if penalty.curve == name} | {"l2": "ℓ2"}
_DATA = Choice(
    key="data",
    label="Data set",
    default=next(iter(DATASETS)),
    choices={name: dataset.label for name, dataset in DATASETS.items()},
    headings={name: dataset.kind for name, dataset in DATASETS.items()},
)
_KEEPS_THE_BASE = "The unadapted method keeps the base as it is."


class NamedWeight(NamedTuple):
    weight: Weight
    label: str


@dataclass(frozen=True, eq=False)
class Settings:
    scenario: Scenario
    options: dict[str, Option]
    sections: dict[str, str]  # option key -> where its control goes
    notices: tuple[str, ...] = ()

    @property
    def query(self) -> dict[str, str]:
        """URL keys and values. Defaults are left out, but for the sliders, which a link should always pin."""
        return {
            key: option.text(self.scenario[key])
            for key, option in self.options.items()
            if key in SLIDERS or self.scenario[key] != option.default
        }


def from_python(values: Mapping[str, Any]) -> Settings:
    """A bad value is an error."""

    def refuse(option: Option | None, value: Any, problem: InputError) -> Any:
        raise problem

    return _resolve(values, refuse)


def from_url(values: Mapping[str, Any]) -> Settings:
    """A bad value gives a notice and the default."""
    notices = []

    def fall_back(option: Option | None, value: Any, problem: InputError) -> Any:
        notices.append(f"{problem} " + (f"Using {option.text(option.default)}." if option else "It was ignored."))
        return option.default if option else None

    return replace(_resolve(values, fall_back), notices=tuple(notices))


def changed(before: Mapping[str, Any], changes: Mapping[str, Any]) -> Settings:
    """Settings that the changes have put out of reach give way. A new data set starts from its own defaults."""
    old = from_python(before)
    values = dict(before)
    if changes.get("data", old.scenario["data"]) != old.scenario["data"]:
        values = {key: value for key, value in values.items() if key == "seed" or old.sections[key] != "data"}
    notices = []

    def give_way(option: Option | None, value: Any, problem: InputError) -> Any:
        if option is None:
            return None
        if option.key in changes and option.key not in SLIDERS:
            raise problem
        if option.key == "penalty":
            notices.append(f"{problem} Using {option.default}.")
        return option.nearest(old.scenario[option.key])

    return replace(_resolve(values | dict(changes), give_way), notices=tuple(notices))


def _resolve(given: Mapping[str, Any], on_problem: Callable[[Option | None, Any, InputError], Any]) -> Settings:
    values: dict[str, Any] = {}
    options, sections = {}, {}
    for section, option in _options(values):
        options[option.key], sections[option.key] = option, section
        try:
            values[option.key] = option.parse(given[option.key]) if option.key in given else option.default
        except InputError as problem:
            values[option.key] = on_problem(option, given[option.key], problem)
    for key in sorted(given.keys() - options.keys()):
        on_problem(None, given[key], InputError(f"There is no setting {key!r} for the data set {values['data']}."))
    return Settings(Scenario(values), options, sections)


def _options(values: dict[str, Any]) -> Iterator[tuple[str, Option]]:
    """Each option with its section. The caller adds each value to `values` before the next option is made."""
    yield "hidden", Choice(key="page", label="Page", default="adapt", choices={"adapt": "Adapt"})
    yield (
        "hidden",
        Choice(key="theme", label="Theme", default="auto", choices={k: k for k in ("auto", "light", "dark")}),
    )
    yield "data", _DATA
    for option in DATASETS[values["data"]].options:
        yield "data", option
    yield "more", SEED
    data = data_of(Scenario(values))
    yield from _model_options(values)
    yield "sliders", replace(STRENGTH, disabled=_KEEPS_THE_BASE if values["method"] == "unadapted" else "")
    yield "sliders", Number(key="m", label="adaptation size m", default=min(10, len(data.pool)),
                            low=0, high=len(data.pool))  # fmt: skip
    yield from _view_options(values, data)


def _model_options(values: dict[str, Any]) -> Iterator[tuple[str, Option]]:
    families = {name: family.label for name, family in FAMILIES.items()}
    yield "model", Choice(key="family", label="Classifier", default=next(iter(families)), choices=families)
    yield "model", Choice(
        key="method", label="Method", default="regularized", choices=METHODS,
        help="Regularised pulls the weights toward the base, retrained toward zero. Unadapted keeps the base.",
    )  # fmt: skip
    idle = _KEEPS_THE_BASE if values["method"] == "unadapted" else ""
    reasons = {name: FAMILIES[values["family"]].unavailable(penalty) for name, penalty in PENALTIES.items()}
    yield "model", Choice(
        key="penalty", label="Penalty", default="squared_l2", disabled=idle,
        choices={name: penalty.label for name, penalty in PENALTIES.items()},
        unavailable={name: reason for name, reason in reasons.items() if reason},
        help="What a move away from the base costs.",
    )  # fmt: skip
    for name, penalty in PENALTIES.items():
        if penalty.option:
            yield "model" if name == values["penalty"] else "more", penalty.option
    if not idle and PENALTIES[values["penalty"]].adds_divergence:
        idle = "The KL divergence already covers the biases."
    yield "more", Number(
        key="bias_weight", label="Bias weight", default=1.0, low=0, high=2, step=0.05, disabled=idle,
        help="The biases are penalised at this multiple of λ. 0 leaves them free.",
    )  # fmt: skip


def _view_options(values: dict[str, Any], data: Data) -> Iterator[tuple[str, Option]]:
    yield "legend", Switch(key="test_points", label="test points", default=False)
    yield "legend", Subset(key="curves", label="Level curves", default=tuple(CURVES), choices=CURVES)
    axes, taken = axis_choices(data), "The horizontal axis already shows it."
    yield "view", Choice(key="x_axis", label="Data, across", default=next(iter(axes)), choices=axes)
    yield "view", Choice(
        key="y_axis", label="Data, up", default=next(axis for axis in axes if axis != values["x_axis"]), choices=axes,
        unavailable={values["x_axis"]: taken},
    )  # fmt: skip
    weights = {"auto": "moves most"} | {key: named.label for key, named in weight_choices(data).items()}
    yield "view", Choice(key="x_weight", label="Weight, across", default="auto", choices=weights)
    yield "view", Choice(
        key="y_weight", label="Weight, up", default="auto", choices=weights,
        unavailable={} if values["x_weight"] == "auto" else {values["x_weight"]: taken},
    )  # fmt: skip


@lru_cache(maxsize=32)
def weight_choices(data: Data) -> dict[str, NamedWeight]:
    """Every parameter by its URL value: `F1:had`, or just `F1` when two classes share a column."""
    owners = data.classes if len(data.classes) > 2 else ("",)
    choices = {}
    for row, feature in enumerate([*data.features, "bias"]):
        what = "bias" if row == len(data.features) else f"weight on {feature}"
        for column, owner in enumerate(owners):
            key, label = (f"{feature}:{owner}", f"{what} for “{owner}”") if owner else (feature, what)
            choices[key] = NamedWeight((row, column), label)
    return choices
