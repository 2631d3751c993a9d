def worded(query, schema, vocabulary): return None
