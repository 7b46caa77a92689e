"""What surrounds learning: run folders, TensorBoard, sweeps and comparisons."""
