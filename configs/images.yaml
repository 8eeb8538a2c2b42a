# rle explain --config configs/images.yaml
# Every flag is a key (batch_size for --batch-size). Flags beat this file; paths are relative to it.
inputs: [../sample_inputs]  # files or folders; the model takes the pictures among them
model: resnet50             # a timm name, torchvision:NAME, a Hugging Face id, FILE.py:FUNCTION, ...
grid: 7                     # 7×7 patches
permutations: 1000          # at most this many model calls for each picture
refine: 0.8                 # the share of them for the map, regions and checks; 0 leaves all to the grid
seed: 0
out: ../rle-out
