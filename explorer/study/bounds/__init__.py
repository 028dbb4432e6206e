"""The results behind each view of the Bounds page."""
