"""Names for the array types that cross package boundaries."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Pose = NDArray[np.float64]  # 4×4 rigid transform, metres
Points = NDArray[np.float64]  # N×3, metres
Rgb = NDArray[np.uint8]  # H×W×3
Depth = NDArray[np.float32]  # H×W along the optical axis, metres; 0 where there is no reading
Mask = NDArray[np.bool_]  # H×W
