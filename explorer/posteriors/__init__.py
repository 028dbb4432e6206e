"""Each kind of model's Gibbs classifier: see `core.posterior`."""
