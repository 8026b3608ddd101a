"""`python -m imparse`."""

from .cli.main import main

main()
