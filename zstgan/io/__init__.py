"""Reads and writes images, video, tables, atomic files and the hub."""
