"""A scenario's rows, scaled on the source alone, and the base trained on them."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler

from explorer.core.arrays import Floats, Sample, frozen
from explorer.core.dataset import Source, Target
from explorer.core.model import Model
from explorer.core.scenario import Scenario
from explorer.core.space import NamedWeight
from explorer.datasets import DATASETS
from explorer.families import FAMILIES
from explorer.study.placed import placed_rows

_MOST_SOURCE_INPUTS = 300
DRAW = ("seed", "shift", "placed")  # the settings that change the target rows and leave the base alone


@dataclass(frozen=True, eq=False)
class ScaledSource:
    raw: Source
    imputer: SimpleImputer
    scaler: StandardScaler

    def scaled(self, sample: Sample) -> Sample:
        return replace(sample, X=frozen(self.scaler.transform(self.imputer.transform(sample.X))))

    def rescaled(self, X: Floats, other: "ScaledSource") -> Floats:
        """Rows that were scaled on another source."""
        scale = np.where(np.isfinite(other.scaler.scale_), other.scaler.scale_, 0.0)
        return self.scaler.transform(X * scale + other.scaler.mean_)


@dataclass(frozen=True, eq=False)
class Data:
    origin: ScaledSource
    raw_target: Target
    source: Sample  # a thinned copy: it is drawn, and it stands for the source in the KL divergence
    raw_source_inputs: Floats
    pool: Sample  # any hand-placed rows, then the drawn ones
    test: Sample
    n_placed: int

    @property
    def largest_m(self) -> int:
        return len(self.pool) - self.n_placed

    def rows(self, m: int, raw: bool = False) -> Sample:
        """The adaptation sample."""
        return (self.raw_target.pool if raw else self.pool)[: self.n_placed + m]

    @cached_property
    def population(self) -> Sample:
        """Every drawn target row."""
        return self.pool[self.n_placed :].followed_by(self.test)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.origin.raw.classes

    @property
    def features(self) -> list[str]:
        return list(self.origin.raw.features)


def data_settings(scenario: Scenario, *also: str) -> Scenario:
    """The part of a scenario that its data set reads."""
    return scenario.only(["data", *(option.key for option in DATASETS[scenario["data"]].options), *also])


def data_of(scenario: Scenario) -> Data:
    return _data(data_settings(scenario, *DRAW))


def source_of(scenario: Scenario) -> Source:
    return _source(data_settings(scenario)).raw


def dependence_of(scenario: Scenario) -> str:
    """Why the drawn rows are not independent, if they are not."""
    dataset = DATASETS[scenario["data"]]
    moved = dataset.kind == "Real" and scenario["shift"] != 1
    return dataset.dependence or ("the rows were moved by their own class means" if moved else "")


def base_settings(scenario: Scenario, *also: str) -> Scenario:
    """The part of a scenario that its base depends on."""
    options = FAMILIES[scenario["family"]].base_options(scenario, n_features=1)
    return data_settings(scenario, "family", *(option.key for option in options), *also)


def base_of(scenario: Scenario) -> Model:
    return _base(base_settings(scenario))


def weights_of(scenario: Scenario) -> dict[str, NamedWeight]:
    return _weights(base_settings(scenario))


@lru_cache(maxsize=16)
def _source(settings: Scenario) -> ScaledSource:
    source = DATASETS[settings["data"]].source(settings)
    imputer = SimpleImputer(strategy="median", keep_empty_features=True).fit(source.sample.X)
    scaler = StandardScaler().fit(imputer.transform(source.sample.X))
    if source.sample.images is not None:  # scaling each pixel alone would blow up the ones that are nearly always blank
        scaler.scale_[:] = np.sqrt(scaler.var_.mean()) or 1.0
    # The source gives no scale for a feature it never recorded, and raw units would swamp the other features.
    scaler.scale_[np.isnan(source.sample.X).all(axis=0)] = np.inf
    return ScaledSource(source, imputer, scaler)


@lru_cache(maxsize=64)
def _data(settings: Scenario) -> Data:
    origin = _source(data_settings(settings))
    target = DATASETS[settings["data"]].target(settings, settings["seed"], settings["shift"])
    if placed := placed_rows(settings["placed"], origin.raw):
        target = replace(target, pool=placed.followed_by(target.pool))
    thinned = origin.raw.sample.thinned(_MOST_SOURCE_INPUTS)
    source, pool, test = (origin.scaled(sample) for sample in (thinned, target.pool, target.test))
    return Data(origin, target, source, thinned.X, pool, test, len(placed))


@lru_cache(maxsize=64)
def _base(settings: Scenario) -> Model:
    origin = _source(data_settings(settings))
    return FAMILIES[settings["family"]].train(origin.scaled(origin.raw.sample), len(origin.raw.classes), settings)


@lru_cache(maxsize=32)
def _weights(settings: Scenario) -> dict[str, NamedWeight]:
    source = source_of(settings)
    return FAMILIES[settings["family"]].weights(list(source.features), source.classes, settings)
