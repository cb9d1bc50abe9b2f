"""How far to trust a clustering: whether the data has groups, whether refits agree, and how sure each row is."""
