"""The seven networks. Images are [N, 3, H, W], from -1 to 1."""
