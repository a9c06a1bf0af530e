"""The command that adds a member."""

import os
from argparse import Namespace

from headrace.cli.client import Client
from headrace.core.errors import HeadraceError
from headrace.core.messages import Message


def add(arguments: Namespace) -> None:
    password = None
    if arguments.password_env and not (password := os.environ.get(arguments.password_env)):
        raise HeadraceError(
            Message("The variable %(name)s is not set.", name=arguments.password_env)
        )
    member = Client.connect(arguments.space).post(
        "members/",
        username=arguments.name,
        role=arguments.role,
        password=password,
        issue_token=True,
    )
    print(member["token"])
