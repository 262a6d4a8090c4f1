"""What one step of each stage draws, and which losses it adds up."""
