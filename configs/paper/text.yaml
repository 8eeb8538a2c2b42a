# rle explain --config configs/paper/text.yaml
# Algorithm 1 at the paper's budget for text, on the sentence of its Figure 5.
text: I do not like their customer support
method: rle-paper
target: POSITIVE
permutations: 2000
out: ../../rle-out
