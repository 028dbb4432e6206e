"""The Panel app."""

from explorer.ui.app import Explorer, explore

__all__ = ["Explorer", "explore"]
