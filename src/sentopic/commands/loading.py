"""The commands that hand the tables to other tools."""

from sentopic.commands import Commands


def add_to(commands: Commands) -> None:
    pass
