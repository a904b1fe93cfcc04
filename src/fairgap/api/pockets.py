"""`fairgap.find_pockets`."""


def find_pockets() -> None:
    raise NotImplementedError
