"""Finding and decoding inputs, and cutting them into parts."""
