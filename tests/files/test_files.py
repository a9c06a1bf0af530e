import hashlib
import random

import pytest
import yaml
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import override_settings

from headrace.core.errors import Conflict
from headrace.files import services, storage
from headrace.files.models import Piece
from tests.support.grants import done


def upload(api, content, name="data.bin", **fields):
    form = {"file": SimpleUploadedFile(name, content), **fields}
    return api.post("resource-files/", form, format="multipart")


def replace(api, file, content):
    form = {"file": SimpleUploadedFile("other", content)}
    return api.put(f"resource-files/{file['id']}/content/", form, format="multipart")


@pytest.mark.parametrize("size", [0, 5, storage.MEGABYTE, 3 * storage.MEGABYTE + 1])
def test_a_file_is_downloaded_and_copied_as_it_was_uploaded(api, actor, tmp_path, size):
    content = random.Random(size).randbytes(size)
    file = done(upload(api, content, "报表 1.bin")).json()
    assert (file["size"], file["sha256"]) == (size, hashlib.sha256(content).hexdigest())
    reply = api.get(f"resource-files/{file['id']}/content/")
    assert reply.getvalue() == content
    assert reply["Content-Disposition"].startswith("attachment")
    assert services.copy_into(actor, "报表 1.bin", tmp_path).read_bytes() == content
    done(api.delete(f"resource-files/{file['id']}/"))
    assert not Piece.objects.filter(file=file["id"]).exists()


def test_a_reader_gets_one_content_though_the_file_is_replaced(api, actor):
    old = b"a" * 6 * storage.MEGABYTE
    file = done(upload(api, old)).json()
    stored = actor.space.resource_files.get()
    reading = storage.read(stored)
    assert done(replace(api, file, b"new")).json()["name"] == "data.bin"
    assert b"".join(reading) == old
    with pytest.raises(Conflict, match="has just been changed"):
        storage.read(stored)


@pytest.mark.parametrize("excess", [1, storage.MEGABYTE])
def test_a_file_over_the_limit_is_refused_and_the_old_content_stays(api, excess):
    file = done(upload(api, b"old")).json()
    with override_settings(RESOURCE_FILE_MB=1):
        [problem] = replace(api, file, bytes(storage.MEGABYTE + excess)).json()["problems"]
    assert (problem["place"], problem["message"]) == (
        "file",
        "A resource file can be at most 1 MB.",
    )
    assert api.get(f"resource-files/{file['id']}/content/").getvalue() == b"old"


def test_a_name_is_a_plain_file_name_that_is_not_taken(api):
    done(upload(api, b"", "taken"))
    for name in "taken", "../x", "a/b", "a\\b", "..", "-rf", "a\nb", "数" * 90:
        [problem] = api.post("resource-files/", {"name": name, "text": ""}).json()["problems"]
        assert problem["place"] == "name"
    without_file = api.post("resource-files/", {"name": "x"}, format="multipart")
    assert without_file.json()["problems"][0]["message"] == "Choose a file."


def test_an_export_holds_short_texts_and_names_other_files(api, api_as, outsider, apply_yaml):
    text = "\ufeffecho '你好' \r\n\tdate\x1b\x85\n\n"
    done(upload(api, text.encode(), "a.sh", description="Greets"))
    jar = done(upload(api, b"PK\0\xff", "b.jar")).json()
    document = api.get("export/").content.decode()
    entries = yaml.safe_load(document)["resource_files"]
    assert entries == [
        {"name": "a.sh", "description": "Greets", "text": text},
        {"name": "b.jar", "sha256": jar["sha256"]},
    ]
    assert {change["action"] for change in apply_yaml(document)} == {"unchanged"}

    other = api_as(outsider)
    request = {"document": yaml.dump({"headrace": 1, "resource_files": entries})}
    assert "Upload the file first" in other.post("apply/", request).text
    theirs = done(upload(other, b"PK", "b.jar")).json()
    assert "another digest" in other.post("apply/", request).text
    done(replace(other, theirs, b"PK\0\xff"))
    done(other.post("apply/", request))
    assert storage.short_text(outsider.space.resource_files.get(name="a.sh")) == text
