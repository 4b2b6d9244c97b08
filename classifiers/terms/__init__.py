"""Visual semantic terms of lesions, from steerable Riesz wavelets and from shape and edge."""

from pathlib import Path

SHIPPED = Path(__file__).parent / "shipped"  # A folder for each model, named modality-anatomy.
