"""Whether a benchmark needs its context, and whether models read it, from their answers under a few conditions."""
