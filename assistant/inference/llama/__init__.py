"""The parts of a chat model that runs on llama.cpp."""
