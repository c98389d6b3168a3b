"""The import jobs: check the files, write a hidden copy in batches, then publish it."""

from captioning.importing.datasets import store_dataset

__all__ = ["store_dataset"]
