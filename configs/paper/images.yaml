# rle explain --config configs/paper/images.yaml
# Algorithm 1 at the paper's budget for pictures. The paper's weights are torchvision:resnet50's.
inputs: [../../sample_inputs/coffee.jpg]
model: resnet50
method: rle-paper
grid: 7
permutations: 5000
out: ../../rle-out
