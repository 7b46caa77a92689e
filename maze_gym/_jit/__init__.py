"""Compiling plain functions, raw views of arrays, and sampling the transition table."""
