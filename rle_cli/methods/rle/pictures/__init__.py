"""rle on a picture: shuffles of the grid, a finer map, and then tests of the regions that the map points to."""
