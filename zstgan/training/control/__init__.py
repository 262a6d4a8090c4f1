"""Controls a run: its budget, its ranks and stop signals."""
