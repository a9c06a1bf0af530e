"""Folders and their files: an index in the metadata over immutable blobs in a store."""
