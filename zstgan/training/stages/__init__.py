"""The training stages: how each samples a batch, and which losses it adds up."""
