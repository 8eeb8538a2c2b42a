"""What an audit looks for in pictures: the cues, the search for suspects, and the names that users give."""
