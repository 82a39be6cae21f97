"""The working database, map files and published snapshots. All SQL is here."""
