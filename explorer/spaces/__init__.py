"""Each kind of model's weight space: see `core.space`."""
