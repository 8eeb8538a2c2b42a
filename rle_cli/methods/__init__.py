"""Explanation methods: plain functions from a question to estimates."""
