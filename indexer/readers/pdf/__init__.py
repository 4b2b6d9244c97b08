"""Figures from an article's PDF, which marks up nothing: they are found by how the page looks."""
