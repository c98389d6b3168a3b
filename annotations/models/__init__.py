from annotations.models.ratings import Assignment, Purpose, Rater, Rating, Showing, Slot
from annotations.models.studies import Criterion, Decoy, Entry, Evidence, Item, Sample, Study

__all__ = [
    "Assignment",
    "Criterion",
    "Decoy",
    "Entry",
    "Evidence",
    "Item",
    "Purpose",
    "Rater",
    "Rating",
    "Sample",
    "Showing",
    "Slot",
    "Study",
]
