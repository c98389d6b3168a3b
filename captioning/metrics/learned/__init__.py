"""Metrics from pretrained networks. Only `networks` imports torch, and only when it must run."""
