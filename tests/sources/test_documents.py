import pytest
import yaml

from headrace.sources.services import find_source

URL = "mysql://reader@db.example.com:3306/shop"
WITH_PASSWORD = URL.replace("@", ":hunter2@")


def document(**entry):
    return yaml.safe_dump({"headrace": 1, "sources": [{"name": "shop", "url": URL} | entry]})


@pytest.fixture
def password(actor):
    return lambda: find_source(actor, "shop").address().password


@pytest.fixture
def exported(api):
    return lambda: yaml.safe_load(api.get("export/").content).get("sources")


@pytest.fixture
def refusal(api):
    def apply(text, **environment):
        reply = api.post("apply/", {"document": text, "environment": environment})
        assert reply.status_code == 400
        assert "hunter2" not in reply.content.decode()
        [problem] = reply.json()["problems"]
        return f"{problem['place']}: {problem['message']}"

    return apply


def test_an_export_names_the_variable_and_applies_again_without_it(
    api, apply_yaml, exported, password
):
    apply_yaml(document(password_env="SHOP", description="商店"), SHOP="hunter2")
    assert exported() == [
        {"name": "shop", "url": URL, "password_env": "SHOP", "description": "商店"}
    ]
    assert apply_yaml(api.get("export/").content.decode())[0]["action"] == "unchanged"
    assert password() == "hunter2"


def test_a_password_in_the_url_is_stored_but_shows_in_no_diff(apply_yaml, exported, password):
    [change] = apply_yaml(document(url=WITH_PASSWORD))
    assert URL in change["diff"]
    assert (exported(), password()) == ([{"name": "shop", "url": URL}], "hunter2")


def test_an_entry_without_a_password_keeps_it_and_an_empty_one_removes_it(apply_yaml, password):
    apply_yaml(document(url=WITH_PASSWORD))
    apply_yaml(document(url=URL + "_eu"))
    assert password() == "hunter2"
    apply_yaml(document(url=URL.replace("@", ":@")))
    assert password() == ""


def test_a_new_password_counts_as_a_change_and_the_same_one_does_not(apply_yaml):
    changes = [apply_yaml(document(password_env="SHOP"), SHOP=one)[0] for one in ["a", "a", "b"]]
    assert [change["action"] for change in changes] == ["created", "unchanged", "updated"]
    assert changes[-1]["diff"] == ""


def test_a_variable_that_is_not_set_is_refused(refusal, exported):
    said = refusal(document(password_env="SHOP"))
    assert said.startswith("sources.0.password_env: The environment variable SHOP is not set")
    assert exported() is None


def test_a_stored_password_does_not_stand_in_for_another_server(apply_yaml, refusal, exported):
    apply_yaml(document(url=WITH_PASSWORD))
    moved = URL.replace("db.", "other.")
    assert "SHOP is not set" in refusal(document(url=moved, password_env="SHOP"))
    assert refusal(document(url=moved)).startswith("sources.0.url: The server or user has changed")
    assert exported()[0]["url"] == URL


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({"url": "mysql://reader:hunter2@db"}, "url: The URL names no database"),
        ({"url": "mysql://:hunter2@db/shop"}, "url: The URL names no user"),
        ({"url": "mysql://reader:hunter2@/shop"}, "url: The URL names no host"),
        ({"url": "mysql://reader:hunter2@a,b/shop"}, "url: The host must be one name"),
        ({"url": "mysql://reader:hunter2%00@db/shop"}, "url: This text contains a character"),
        ({"url": f"jdbc:{WITH_PASSWORD}?useSSL=false"}, "have no option useSSL"),
        ({"url": WITH_PASSWORD, "password_env": "SHOP"}, "url: A password is given twice"),
        ({"password_env": "${hunter2}"}, "password_env: Give the name"),
        ({"password": "hunter2"}, "Did you mean password_env?"),
    ],
)
def test_a_wrong_entry_is_refused_at_its_key(refusal, entry, said):
    assert said in refusal(document(**entry), SHOP="hunter2")


def test_other_spellings_are_exported_in_one_form(apply_yaml, exported):
    apply_yaml(document(url="jdbc:postgres://[0::1]/%E5%95%86 店?sslmode=require&user=读者"))
    assert exported()[0]["url"] == "postgresql://读者@[::1]:5432/商%20店?sslmode=require"
