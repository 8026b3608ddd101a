"""From a command to a document: the table of stages, planning, reuse and running."""
