"""Keys, sealing and the table that holds sealed rows."""
