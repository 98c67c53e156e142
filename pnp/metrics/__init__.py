"""Full-reference image quality metrics, and the protocol under which they are evaluated."""
