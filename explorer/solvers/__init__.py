"""Optimisers that know no family, loss or penalty by name."""
