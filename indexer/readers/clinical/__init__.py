"""Clinical images and their outlines. Identity is removed here, before anything else sees them."""
