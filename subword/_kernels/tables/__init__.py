"""Hash tables, the trie and the cache."""
