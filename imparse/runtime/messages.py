"""Where the command's messages go. The API leaves that to its host."""

from __future__ import annotations

import logging


def send_to_standard_error(level: int) -> None:
    logger = logging.getLogger("imparse")
    logger.setLevel(level)
    if not logger.handlers:
        logger.addHandler(logging.StreamHandler())
        logger.handlers[0].setFormatter(logging.Formatter("imparse: %(message)s"))
        logger.propagate = False
