import numpy as np

import imparse


def test_the_picture_of_a_long_strip_stays_a_strip():
    strip = np.full((20, 6000, 3), 235, np.uint8)
    strip[4:16, 2000:2400] = (200, 60, 40)
    rows, columns, _ = imparse.layers(strip).picture("layers").shape
    assert rows < 700 and columns < 7200
