"""What one run of a notebook may use."""

from dataclasses import dataclass

MB = 1_000_000

CELL_TEXT = 20_000  # characters shown for one cell
CELL_OUTPUTS = 100
NOTEBOOK_OUTPUT = 20 * MB  # figures and text together
REPLY = 16 * MB  # one cell's outputs, or one test's results
FILE = 64 * MB
FOLDER, FOLDER_FILES = 512 * MB, 20_000
PROCESSES = 64  # threads count too
COMPILING_SECONDS = 120  # not charged to a cell, while labkit's own kernels are compiled
NOTEBOOK_TIME_LIMITS = 60  # a whole notebook gets the time of this many cells
STOPS = 60


@dataclass(frozen=True)
class Limits:
    """The limits that an instructor can set."""

    seconds: float = 10.0  # for each cell and each test
    memory_mb: int = 2048  # on top of what the libraries take
    confined: bool = True
