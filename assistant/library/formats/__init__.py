"""One reader or writer a file format. None of them touches the vault."""
