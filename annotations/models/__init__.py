from annotations.models.ratings import Assignment, Rater, Rating, Showing
from annotations.models.studies import Criterion, Entry, Item, Sample, Study

__all__ = [
    "Assignment",
    "Criterion",
    "Entry",
    "Item",
    "Rater",
    "Rating",
    "Sample",
    "Showing",
    "Study",
]
