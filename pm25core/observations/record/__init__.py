"""The record: what every delivery said, and which of it is in force.

The value in force for a series and time is the one of the best feed, and then of the latest delivery. Passed over are
deliveries that were withdrawn or misread, and rows that a later version of their own file covers. Nothing here opens
a transaction: callers do.
"""
