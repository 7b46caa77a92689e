"""Exact answers, computed from the transition table."""
