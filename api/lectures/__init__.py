"""A collection as slides or as a zip, with the credit that each figure is owed."""
