"""What a data set does not say about itself."""

from leap_core.files import Strict


class Conventions(Strict):
    instruction: str = ""
