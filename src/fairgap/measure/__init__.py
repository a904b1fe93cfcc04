"""From counts to rates, gaps, intervals and verdicts."""
