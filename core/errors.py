"""Errors that a user can act on. Each holds only its message, so it crosses processes intact."""


class SentopicError(Exception):
    """A problem with the input, the settings or the store. Trying again unchanged will not help."""


class UnreadableFile(SentopicError):
    """A source file that cannot be turned into articles. The other files of the run still can."""


class StorageFailure(Exception):
    """A source file that could not be fetched. It may be sound, so the next run tries again."""


def require_known_format(found: int, supported: int, what: str) -> None:
    if found > supported:
        raise SentopicError(
            f"{what} has format version {found}, and this sentopic reads up to version {supported}. Upgrade sentopic."
        )
