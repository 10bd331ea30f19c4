"""The endings of files that are not written words."""

PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".svg", ".webp", ".avif", ".heic", ".tif", ".tiff")
RECORDINGS = (
    *(".mp3", ".wav", ".m4a", ".ogg", ".opus", ".flac", ".aac", ".3gp"),
    *(".mp4", ".webm", ".ogv", ".mov", ".mkv", ".avi"),
)
