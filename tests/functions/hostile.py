"""A candidate for tests/all/function/ipc.rs that answers with seeded, hostile messages.

It follows values.py. SEED is defined before both.
"""

import gc
import marshal
import os
import random

from _gradebox.function import graph, values

KINDS = [*values.DECODERS, "handle", "derived", "record", "member", "returned", "class", "error"]
KINDS += ["standard error", "error class", "function", "builtin"]
WORDS = [*KINDS, "builtins", "SystemExit", "ValueError", "Node", "Anything", "call", "next", "i"]


def forge_message(rng):
    """A well-formed graph or request with arbitrary contents."""

    def create_parts():
        choices = [
            rng.randrange(-2, 5),
            rng.choice(WORDS),
            (rng.randrange(-3, 3),),
            None,
            0.5,
            b"ab",
        ]
        return tuple(rng.choices(choices, k=rng.randrange(4)))

    # Real nodes, with one forged or changed, get further than noise does.
    nodes = [("handle", (0, "h")), ("record", ("Node",)), ("list", ()), ("dict", ())]
    nodes += [("standard error", ("builtins", "KeyError")), ("tuple", ()), ("set", ())]
    nodes += [("error", ((-3,), (-2,), (-2,))), ("derived", (1, "d", (-3,))), ("returned", (0,))]
    index = rng.randrange(len(nodes))
    kind, valid_parts = nodes[index]
    nodes[index:] = [
        (
            rng.choice([kind, kind, rng.choice(KINDS)]),
            rng.choice([valid_parts, valid_parts, create_parts()]),
        )
    ]
    body = (
        nodes,
        [(rng.randrange(-3, 3), create_parts()) for _ in range(rng.randrange(4) // 3)],
        ((-1,),),
    )
    if rng.random() < 0.2:
        return rng.choice(WORDS), rng.randrange(-2, 3), (), True, body
    return rng.random() < (0.5 if kind == "error" else 0.05), True, body


def corrupt_message(rng, message):
    body = bytearray(marshal.dumps(message, rng.choice([2, 2, 2, 4])))
    for _ in range(rng.randrange(1, 4)):
        index = rng.randrange(len(body))
        replacement = rng.choice(
            [rng.randbytes(1), bytes([rng.choice(b"0NTFS.ilgyuscr([{<>")]), b"\xff" * 4]
        )
        body[index : index + rng.choice([0, 1, 1, 4])] = replacement
    return bytes(body)


def get_endpoint():
    return next(it for it in gc.get_objects() if type(it).__name__ == "CandidateEndpoint")


def send_forged_result():
    """Answers the host with arbitrary tags, and corrupts the bytes for an odd SEED."""
    rng = random.Random(SEED)  # noqa: F821

    def forge_value(depth):
        if depth == 0:
            return rng.choice(ATOMS[1:6])(rng)  # noqa: F821
        items = [forge_value(rng.randrange(depth)) for _ in range(rng.randrange(3))]
        contents = rng.choice([items, tuple(items), dict(enumerate(items)), *items])
        return rng.choice([contents, (..., rng.randrange(-1, 11), rng.choice(WORDS), contents)])

    message = False, False, ([forge_value(4), forge_value(4)],)
    body = corrupt_message(rng, message) if SEED % 2 else marshal.dumps(message, 2)  # noqa: F821
    os.write(get_endpoint().channel.outgoing, len(body).to_bytes(4) + body)
    os._exit(0)


def f(*args):
    endpoint = get_endpoint()
    rng = random.Random(SEED)  # noqa: F821
    for _ in range(20):
        value = create_value(rng.randrange(10**6))  # noqa: F821
        match rng.randrange(12):
            case 0:
                body = corrupt_message(rng, (False, False, (rng.choice(ATOMS[1:6])(rng),)))  # noqa: F821
            case 1:
                body = corrupt_message(
                    rng, (False, True, graph.pack_graph([value], [], (), endpoint.encode_node))
                )
            case 2:
                body = corrupt_message(rng, forge_message(rng))
            case _:
                body = marshal.dumps(forge_message(rng), 2)
        os.write(endpoint.channel.outgoing, len(body).to_bytes(4) + body)
        if endpoint.channel.receive() is None:
            break
    os._exit(0)
