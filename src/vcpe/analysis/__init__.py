"""From trial records to cells, comparisons and caveats."""
