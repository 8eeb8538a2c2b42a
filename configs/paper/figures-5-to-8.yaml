# rle evaluate --config configs/paper/figures-5-to-8.yaml
# The pair matrices of the paper's Figures 5 to 8: see relations.png in each result's folder.
text:
  - I do not like their customer support
  - I really like the new design of your website
  - Terrible pitching and awful hitting led to another crushing loss
  - The bed was super comfy. The chair wasn’t bad, either
methods: [ih, rle-paper, rle]
permutations: 2000
out: ../../rle-out/figures-5-to-8
