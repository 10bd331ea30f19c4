"""One memory on several computers."""
