# rle explain --config configs/text.yaml
inputs: [../sample_inputs/texts]
model: distilbert/distilbert-base-uncased-finetuned-sst-2-english
target: POSITIVE  # without it, each text's own top class
tolerance: 0.3    # stop once every word's standard error is this small, in log-odds
permutations: 1000
out: ../rle-out
