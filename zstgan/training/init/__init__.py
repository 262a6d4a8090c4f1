"""Initial weights, inherited or fitted before the first step."""
