"""Read arrays and images from files, and write them back."""
