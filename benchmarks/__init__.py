"""One file of cases a sub-package, and one runner. Results are kept in results/."""
