"""Records the calls that a program makes to a library. docs/recording.md describes the result.

`start` and `summary` may be imported before torch, so neither they nor their imports import it.
"""
