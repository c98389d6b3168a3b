from captioning.formats import InputError
from captioning.metrics import MetricError
from captioning.nets import ModelError

# Errors whose message is for the user. Any other is a fault, and gets a traceback.
USER_ERRORS = (InputError, MetricError, ModelError)
