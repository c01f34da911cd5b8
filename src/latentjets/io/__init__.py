"""From a file or an array to one table: a row a jet, or a row an event."""
