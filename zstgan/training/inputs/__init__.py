"""What a run learns from: images, descriptions and the feature cache."""
