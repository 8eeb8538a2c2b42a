# rle explain --config configs/server.yaml
# After starting a server of your own, such as: llama-server -m MODEL.gguf --port 8080
# No key goes to an endpoint that only this file names; see docs/servers.md.
inputs: [../sample_inputs/questions.jsonl]
column: context
template: "Context: {context}\n\nQuestion: {question}\nAnswer:"
model: openai:my-model
endpoint: http://127.0.0.1:8080/v1
answer_tokens: 8
out: ../rle-out
