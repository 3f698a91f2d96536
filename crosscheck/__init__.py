"""`make crosscheck`: pfaff against other engines, on real robots and on random mechanisms."""
