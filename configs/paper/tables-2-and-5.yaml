# rle evaluate --config configs/paper/tables-2-and-5.yaml
# The sentences of the paper's Tables 2 and 5; evaluation/sheet.png sets the methods side by side.
text:
  - You gonna suffer but you’ll be happy about it
  - You might be interested this product performs well
  - The idea is nicely presented, but it has some limitations
  - The new design is awful
  - I love you and I hate you
  - I’m not sure if I like the new design
  - I really like the new design of your website
  - The bed was super comfy. The chair wasn’t bad, either
  - Terrible pitching and awful hitting led to another crushing loss
methods: [ig, lime, shap, ih, rle-paper, rle]
permutations: 2000
pair_checks: false
out: ../../rle-out/tables-2-and-5
