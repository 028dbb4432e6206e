"""Fitted parameters in our own arrays, and the scores that they give."""
