"""Named by pickles of format 1."""


class Calibration:
    pass
