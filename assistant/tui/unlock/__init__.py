"""The way in: making a vault, unlocking, recovering or restoring it, and going to another profile's."""
