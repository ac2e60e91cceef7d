"""Fragments: the modules that exported scripts are made of. The worker imports some of them too.

The exporter copies a fragment from its marker line to its end, after the imports and the other
fragments that manifest.json lists for it. So a fragment imports nothing else from layoutfuzz, reads
no global that it does not define or import, and defines no name that another one does.
tests/test_fragments.py checks all of this.
"""
