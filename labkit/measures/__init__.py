"""Numbers that judge, compare and describe clusterings, whichever method made them."""
