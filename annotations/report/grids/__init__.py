"""The report's tables: a module for each of its three questions."""
