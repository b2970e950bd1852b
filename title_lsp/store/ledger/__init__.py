"""The durable record of titles and marks, and the rules for which title is shown."""
