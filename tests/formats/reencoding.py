"""Other bytes for the same protobuf message: its fields split, repeated, reordered, packed and unpacked."""

from collections import defaultdict

from shapelens.formats.wire import field_header
from tests.damage.extremes import field


def reencoded(message, rng):
    return b"".join(_records(message, rng))


def _records(message, rng):
    """Only the order within a field, or within a oneof, has a meaning."""
    queues = defaultdict(list)
    for described, value in message.ListFields():
        oneof = described.containing_oneof
        queue = queues[oneof or described]
        if oneof and rng.random() < 0.5:
            queue.append(_decoy(message, rng.choice([each for each in oneof.fields if each is not described])))
        queue += _field_records(message, described, value, rng)
    turns = [turn for queue in queues.values() for turn in [iter(queue)] * len(queue)]
    rng.shuffle(turns)
    return list(map(next, turns))


def _field_records(message, described, value, rng):
    number = described.number
    if described.message_type and described.is_repeated:
        return [field(number, *_records(each, rng)) for each in value]
    if described.message_type:
        return [field(number, *part) for part in _split(_records(value, rng), rng)]
    if not described.is_repeated:
        return [_decoy(message, described)] * rng.randrange(2) + [_encoded(message, described, value)]
    if described.type in (described.TYPE_STRING, described.TYPE_BYTES):
        return [field(number, each.encode() if isinstance(each, str) else each) for each in value]
    return [_numbers(message, described, part, packed=rng.random() < 0.5) for part in _split(value[:], rng)]


def _split(items, rng):
    at = rng.randint(0, len(items))
    return rng.choice(([items], [items[:at], items[at:]]))


def _numbers(message, described, numbers, *, packed):
    tag = field_header(described.number, 0)[:-1]
    payloads = [_encoded(message, described, [each])[len(tag) + described.is_packed :] for each in numbers]
    if packed:
        return field(described.number, *payloads)
    wire_type = {described.TYPE_FLOAT: 5, described.TYPE_DOUBLE: 1}.get(described.type, 0)
    return b"".join(bytes([tag[0] & ~7 | wire_type]) + tag[1:] + payload for payload in payloads)


def _decoy(message, described):
    """A value that a later one replaces."""
    if described.message_type:
        return field(described.number)
    texts = {described.TYPE_STRING: "decoy", described.TYPE_BYTES: b"decoy" * 300, described.TYPE_BOOL: False}
    return _encoded(message, described, texts.get(described.type, 1))


def _encoded(message, described, value):
    return type(message)(**{described.name: value}).SerializeToString()
