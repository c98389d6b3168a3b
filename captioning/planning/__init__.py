"""Jobs, checked but not yet saved. What can be refused at once is refused here, without torch."""
