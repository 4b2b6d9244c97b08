"""Visual semantic terms of lesions, from steerable Riesz wavelets and from shape and edge."""
