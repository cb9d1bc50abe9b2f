"""Tables, from bytes to cells to typed columns."""
