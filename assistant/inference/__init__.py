"""The chat model, the encoders, and getting them onto this computer."""
