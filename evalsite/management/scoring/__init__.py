"""`score`, and the flags that it shares. Nothing here needs Django, so it starts at once."""
