"""What the words of a query mean: the lexicon, abbreviations, and loaded vocabularies."""
