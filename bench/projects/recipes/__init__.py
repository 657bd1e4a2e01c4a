"""One module for each project."""
