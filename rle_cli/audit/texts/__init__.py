"""What an audit looks for in texts: the cues, the search for suspects, and the names that users give."""
