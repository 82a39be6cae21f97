"""The latest hours, and their maps. A run and the hourly job work them out alike: from the record, or from its copy."""
