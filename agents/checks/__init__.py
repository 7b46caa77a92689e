"""The exact policy gradient, and tests of estimators against it."""
