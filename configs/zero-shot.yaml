# rle explain --config configs/zero-shot.yaml
inputs: [../sample_inputs/cat.jpg]
model: google/siglip-base-patch16-224
labels: [a cat, a dog, a rocket]
out: ../rle-out
