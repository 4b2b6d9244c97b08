"""Arrays and text in; labels and vectors out. Knows no store, queue or request."""
