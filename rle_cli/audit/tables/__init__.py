"""What an audit looks for in tables: the cues, the search for suspects, and the names that users give."""
