"""Results for people: self-contained HTML pages, and a few lines for the terminal."""
