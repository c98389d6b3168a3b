"""The import jobs: check the files, write a hidden copy in batches, then publish it."""
