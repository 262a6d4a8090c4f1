"""The loss terms. Each file cites the papers that its losses come from."""
