"""Small trained classifiers: adapters and heads on frozen encoders."""
