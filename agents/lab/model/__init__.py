"""What the lab knows of reinforcement learning. It knows nothing of the web. See `run.py`."""
