"""What the firmware raises. Each carries a short code, which the host turns into a cause and a next step."""


class Problem(Exception):
    def __init__(self, code: str, detail: str = "") -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail


class Fault(Problem):
    """The hardware cannot be trusted: the probe goes dark, and stays so until someone clears the fault."""


class Refusal(Problem):
    """A request cannot be met now. Nothing is broken."""


def integer(value: object, least: int = 0, most: int = 0x7FFFFFFF) -> int:
    """An argument from the host, which must not be able to crash the firmware."""
    if not (isinstance(value, int) and least <= value <= most):
        raise Refusal("bad_request")
    return value
