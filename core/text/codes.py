"""Language codes, as the tables hold them."""

AUTO = "auto"
ENGLISH = "en"

_OUR_CODES = {"iw": "he", "jw": "jv", "no": "nb", "sco": "en"}  # CLD2 takes informal English for Scots


def plain_code(name: str) -> str:
    """Without its region or script."""
    code = name.lower().replace("_", "-").partition("-")[0]
    return _OUR_CODES.get(code, code)
