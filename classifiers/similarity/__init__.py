"""Similar lesions: a weighted sum of the differences between groups of features."""

GROUPS = ("semantic", "histogram", "gabor", "boundary", "riesz", "shape")
