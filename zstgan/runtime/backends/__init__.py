"""The backends that run the networks. `choice` imports each only when it is tried."""
