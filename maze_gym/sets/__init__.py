"""Many mazes, split into those for training and those for testing, and their envs."""
