"""The model catalogue and the small trained weights that ship with Fireside."""
