"""Where a reader finds an article on the web."""

from urllib.parse import quote


def article_link(doi: str | None, pmcid: str | None, pmid: str | None) -> str | None:
    if doi:
        return doi if doi.startswith("http") else f"https://doi.org/{quote(doi)}"
    if pmcid:
        return f"https://pmc.ncbi.nlm.nih.gov/articles/{quote(pmcid)}/"
    return f"https://pubmed.ncbi.nlm.nih.gov/{quote(pmid)}/" if pmid else None
