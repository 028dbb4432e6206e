"""From a `Scenario` to results, cached in stages: data, base, fit, then each view of the fit."""
