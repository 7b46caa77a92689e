"""Loops, seeds, threads and tallies: what makes the agents fast, and a student need not open."""
