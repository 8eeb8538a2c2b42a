# rle explain --config configs/pair.yaml
text: A man sleeps on the couch
pair: The man is running
model: cross-encoder/nli-deberta-v3-xsmall
out: ../rle-out
