"""One audit from rows to result tables, in memory."""
