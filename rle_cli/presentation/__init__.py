"""Results as people see them: in words, in figures and in the report. All is made from stored results alone."""
