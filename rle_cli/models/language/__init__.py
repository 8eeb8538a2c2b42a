"""Language models, which are explained by the log-probability that they give one answer."""
