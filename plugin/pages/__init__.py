"""What each page says, decided once for Moodle and for `studylens serve`.

A page is a module that describes its template's context with formulas and SQL queries, and is listed in `catalogue`.
A host authorises the viewer, runs the queries, and works the formulas out in the viewer's language. `published` makes
the rows that let those queries stay quick in a class of any size.
"""
