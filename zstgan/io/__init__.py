"""The one way in and out: pictures, video, tables, atomic files and the hub."""
