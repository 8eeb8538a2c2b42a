# rle explain --config configs/images.yaml
# Every flag is a key (batch_size for --batch-size). Flags beat this file; paths are relative to it.
inputs: [../sample_inputs]  # files or folders; the model takes the pictures among them
model: resnet50             # a timm name, torchvision:NAME, a Hugging Face id, FILE.py:FUNCTION, ...
grid: 7                     # 7×7 patches
permutations: 300           # at most this many model calls for each picture
refine: 1                   # the share of them for the map, regions and checks; the rest shuffles the patches
# method: rle-paper         # the paper's own shuffles; paper/images.yaml has its budget
seed: 0
out: ../rle-out
