"""The readers of users' own choices and texts. Each turns a table into a `Corpus`."""
