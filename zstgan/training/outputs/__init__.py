"""What a run writes: checkpoints, the model folder, curves and sample sheets."""
