"""Imaging modality by an ensemble of text and image classifiers.

Follows "Accurate Determination of Imaging Modality using an Ensemble of Text- and Image-Based
Classifiers". Every array of class scores has one column for each of `MODALITIES`, in that order.
"""

MODALITIES = ("ct", "mri", "xray", "ultrasound", "pet", "nuclear", "photo", "graphic")
UNSURE_BELOW = 0.8  # A prediction with less confidence than this is shown as unsure.

# Each member, with its type in the paper. Arrays of ballots have one row for each, in this order.
MEMBERS = {
    "rules": "text",
    "text": "text",
    "descriptors": "visual",
    "cnn": "visual",
    "mixed": "mixed",
}
