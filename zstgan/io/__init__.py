"""The one way in and out: images, video, tables, atomic files and the hub."""
