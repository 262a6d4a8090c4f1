"""What a run learns from: pictures, descriptions and the feature cache."""
