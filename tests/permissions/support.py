import yaml


def apply(api, **sections):
    return api.post("apply/", {"document": yaml.safe_dump({"headrace": 1, **sections})})


def sql_job(name, script, **keys):
    return {"name": name, "nodes": [{"name": "a", "type": "sql", "script": script}], **keys}


def names(api, path, **query):
    return [one["name"] for one in api.get(path, query).json()["results"]]


def lacks(reply, member, right):
    """Whether the reply refuses, naming the user, the right and the object."""
    sentence = f"{member.user} has no permission to {right}."
    return reply.status_code in (400, 403) and sentence in reply.json()["detail"]
