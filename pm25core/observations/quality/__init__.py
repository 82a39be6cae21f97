"""The one step that says whether a reading can be air. Everything else obeys its flag.

    flag       measured figures    maps and outlook      warnings
    (none)     in                  in                    count it
    suspect    in, and marked      its own place only    never rest on it alone
    faulty     out                 out                   out
    restored   in, and marked      in                    count it

`rules` finds the first two from a site's own series, its PM10 and its `witnesses`. `flags` stores them, and `spells`
numbers the faulty ones, so that a person can restore them. A flag depends only on the values in force within a fixed
reach of its reading, so the order in which files arrive changes nothing.
"""
