"""Records the calls that a program makes to a library. docs/recording.md describes the result.

Only `entry_points`, `folder`, `interception`, `merging` and `start` may be imported before torch.
"""
