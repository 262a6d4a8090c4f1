"""What decides when a run goes on: its budget, its ranks and signals."""
