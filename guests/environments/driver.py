"""Calls an environment script once: reads a request on stdin, responds on stdout.

This file is compiled for every call, so it is kept short. The script is compiled once.
"""

import json
import marshal
import sys

BYTECODE_PATH = ".bytecode"


def main() -> object:
    name = sys.argv[1]
    request = json.load(sys.stdin)
    call = request["call"]
    if call == "describe":
        with open(name, "rb") as source, open(BYTECODE_PATH, "wb") as bytecode:
            marshal.dump(compile(source.read(), name, "exec", dont_inherit=True), bytecode)
    sys.path.append("/work/.modules")
    script = sys.modules["environment"] = type(sys)("environment")
    with open(BYTECODE_PATH, "rb") as bytecode:
        exec(marshal.loads(bytecode.read()), vars(script))
    if call == "describe":
        if not (hasattr(script, "reset") and hasattr(script, "step")):
            sys.exit("the script must define reset(seed, options) and step(state, action)")
        scenarios = getattr(script, "SCENARIOS", None) or {name.rsplit(".", 1)[0]: {}}
        return [{"name": key, **metadata} for key, metadata in scenarios.items()]
    try:
        if call == "reset":
            result = script.reset(request["seed"], request["options"])
        else:
            result = script.step(json.loads(request["state"]), request["action"])
    except ValueError as error:
        return {"rejected": str(error)}
    if call == "reset":
        state, observation = result
        reward, done, info = 0, False, {}
    else:
        state, observation, reward, done, info = result
    reply = {"observation": observation, "reward": float(reward), "done": bool(done), "info": info}
    return {"turn": {"state": json.dumps(state), "reply": reply}}


# The script's own output must not be mixed into the response.
stdout, sys.stdout = sys.stdout, sys.stderr
stdout.write(json.dumps(main(), allow_nan=False))
stdout.flush()
