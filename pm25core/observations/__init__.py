"""From what the files delivered to the figures that count. Nothing outside this package decides that.

    deliveries → values in force → quality flags → means

`record` keeps the deliveries and says which values are in force, `stations` says whose they are, `quality` flags
them, and `means` averages them by site and by city. `settle` runs those steps for the days that changed, and `recent`
copies the last days, so that the hourly job can run them too.
"""
