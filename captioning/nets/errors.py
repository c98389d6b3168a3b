class ModelError(ValueError):
    """A model, its weights, its settings or its device cannot be used; the message says why."""
