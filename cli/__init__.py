"""`zstgan-cli`: it only parses, calls and prints. Heavy imports wait until a command needs them."""
