# make table-model && rle explain --config configs/table.yaml
inputs: [../sample_inputs/tables/rows.csv]
model: ../sample_inputs/tables/model.joblib
background: ../sample_inputs/tables/train.csv  # its rentals column is no feature, and is ignored
rows: 1-12
out: ../rle-out
