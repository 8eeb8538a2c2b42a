# rle explain --config configs/prompt.yaml
inputs: [../sample_inputs/questions.jsonl]
column: context
template: "Context: {context}\n\nQuestion: {question}\nAnswer in a few words."
model: HuggingFaceTB/SmolLM2-135M-Instruct
out: ../rle-out
