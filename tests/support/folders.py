"""Files in a space's folders, without the REST API."""

from headrace.files.folders import contents, tree


def put_file(actor, path, content, clash="overwrite"):
    """Makes the folder too."""
    above, _, name = path.rpartition("/")
    folder = tree.create_folder(actor, above, exist_ok=True)
    data = content.encode() if isinstance(content, str) else content
    return contents.upload(actor, folder, name, [data], clash).file


def read_file(file):
    with contents.open_file(file) as stream:
        return stream.read()


def files_in(actor, path):
    """The bytes of each file, by its path below the folder."""
    files = contents.files_below(tree.find_folder(actor, path))
    return {file.path.removeprefix(f"{path}/"): read_file(file) for file in files}
