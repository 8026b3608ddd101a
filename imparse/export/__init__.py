"""The document in other programs' formats."""
