"""rle on a picture: a map of what matters, and then tests of the few regions that the map points to.

A picture has too many pairs of patches to test, and square patches cut across objects. So the work narrows:

1. *Shuffles of the grid* (`methods.rle.grid`) give the patches' attributions, and a first hint for the map.
2. *The map.* Sets of about 256 superpixels are masked, and a Gaussian process gives each one's effect.
3. *Regions.* Superpixels are merged into a few regions, finest where the map is strong.
4. *Together.* Sets of regions are masked. With xᵢ = ±1 for present and masked, f ≈ c + Σ aᵢxᵢ + Σ bᵢⱼxᵢxⱼ gives each
   region's effect 2aᵢ and each pair's 4bᵢⱼ. A test of the *seams* tells such pairs from what happens on borders.
5. *Arrangement.* One of two regions is moved away, to see whether they count more as they lie.
6. *Checks* (`methods.checks`): the fewest regions that change or keep the model's answer.

Each step draws its own samples, so nothing is tested on the calls that chose it. A masked area is filled from one of
13 *references* that are made from the picture itself, and only what holds across them counts.

Read `steps.py` first. The map is in `superpixels.py`, `references.py`, `map_sampling.py`, `superpixel_effects.py` and
`heatmap.py`. The tests are in `regions.py`, `together.py`, `seams.py` and `arrangement.py`. `fit.py` turns the samples
into an estimate, `budget.py` shares out the calls, and `tuning.py` has the values.
"""
