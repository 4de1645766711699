"""Results as JSON, text, CSV and Markdown, and as the viewer's document."""
