# rle evaluate IMAGENET_FOLDER --config configs/paper/table-3.yaml
# The paper's Table 3 takes 50 ImageNet photos, which rle cannot ship: name a folder of them.
# That is a million model calls, so it wants a GPU. Without a folder the sample photos stand in.
inputs: [../../sample_inputs]
model: resnet50
methods: [random, ig, lime, shap, rle-paper, rle]
permutations: 5000
pair_checks: false
out: ../../rle-out/table-3
