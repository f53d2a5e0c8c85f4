"""A summary as HTML, Markdown, CSV, JUnit and a terminal table."""
