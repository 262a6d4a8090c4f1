"""What runs the networks, one file each. `choice` imports a backend only when it is wanted."""
