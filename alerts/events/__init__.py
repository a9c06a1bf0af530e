"""Noticing that a rule has come true, and telling its channel.

Noticing only stores an `Event`, in the transaction that sees it. The tick tells it afterwards, so
that no template is filled in while a run is locked.
"""
