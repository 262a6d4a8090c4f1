"""The local page of `zstgan-cli serve`. It needs the `ui` extra."""
