from msgspec import Struct


class Record(Struct, frozen=True, omit_defaults=True):
    """An immutable value that can be stored or sent. Change one with `msgspec.structs.replace`."""
