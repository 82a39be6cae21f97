"""Tables as people save them: finding the header, and reading numbers and dates however spelled."""
