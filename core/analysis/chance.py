"""How far a count is beyond chance."""


def excess(observed: str, expected: str) -> str:
    """SQL for the root of the Poisson deviance: standard deviations that hold for small counts too. 0 if none."""
    deviance = f"2 * ({observed} * ln({observed} / ({expected})) - ({observed} - ({expected})))"
    return f"CASE WHEN {observed} > {expected} THEN sqrt(greatest({deviance}, 0)) ELSE 0 END"
