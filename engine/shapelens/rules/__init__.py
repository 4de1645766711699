"""Shape, value and cost rules by family. A rule is a small pure function that knows no format."""
