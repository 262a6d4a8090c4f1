"""What is inherited or fitted before the first step."""
