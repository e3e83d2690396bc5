"""The command that writes the report."""

from sentopic.commands import Commands


def add_to(commands: Commands) -> None:
    pass
