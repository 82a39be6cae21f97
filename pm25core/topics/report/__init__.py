"""Reports: the topics' answers, laid out as one document."""
