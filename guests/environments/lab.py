"""The lab scenarios: a scientist negotiates a replication protocol with a lab manager.

The seed determines a paper, its hidden reference protocol and a lab. On `easy` the lab can run the
reference. On `medium` the reference violates two of the lab's constraints and on `hard` four, so
the scientist must make trade-offs.
"""

import math
import random
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]

MAX_ROUNDS = 6
MAX_BONUS = 0.5
SHORTFALL_COUNTS = {"easy": 0, "medium": 2, "hard": 4}
# How many of the reference's controls the paper omits. The manager knows them.
UNREPORTED_CONTROLS = {"easy": 0, "medium": 1, "hard": 2}
SUBSTITUTE_CREDIT = 0.6
MAX_NUMBER = 1_000_000
MAX_ITEMS = 50
MAX_TEXT_LENGTH = 10_000

# `equipment` and `reagents` map each item to its substitute.
FIELDS: dict[str, Json] = {
    "math_reasoning": {
        "description": "Replicate a result on machine-checked mathematical reasoning.",
        "title": "{technique} for {subject}",
        "subjects": [
            "Olympiad Inequalities",
            "Modular Arithmetic Proofs",
            "Plane Geometry Theorems",
            "Combinatorial Identities",
            "Epsilon-Delta Arguments",
        ],
        "metric": "the share of proofs that check",
        "unit": "theorems",
        "sizes": (60, 240),
        "techniques": [
            "lemma retrieval",
            "tactic search",
            "stepwise verification",
            "sketch expansion",
        ],
        "controls": [
            "direct_proof_baseline",
            "false_statement_check",
            "renamed_variables",
            "held_out_theorems",
            "equal_search_budget",
        ],
        "equipment": {
            "proof_assistant": "legacy_proof_checker",
            "smt_solver": "sat_solver",
            "search_cluster": "search_workstation",
            "algebra_system": "numeric_library",
        },
        "reagents": {
            "formal_library": "library_snapshot",
            "theorem_bank": "textbook_exercises",
            "reference_proofs": "proof_outlines",
            "counterexample_set": "random_instances",
        },
    },
    "ml_benchmark": {
        "description": "Replicate a gain on a machine-learning benchmark.",
        "title": "{technique} Improves {subject}",
        "subjects": [
            "Image Classification",
            "Speech Recognition",
            "News Topic Tagging",
            "Tabular Regression",
            "Passage Ranking",
        ],
        "metric": "the held-out score",
        "unit": "training runs",
        "sizes": (20, 80),
        "techniques": [
            "label smoothing",
            "weight averaging",
            "curriculum ordering",
            "self distillation",
        ],
        "controls": [
            "tuned_baseline",
            "shuffled_labels",
            "fixed_seeds",
            "equal_compute",
            "leakage_check",
        ],
        "equipment": {
            "large_gpu_node": "small_gpu_node",
            "experiment_tracker": "log_files",
            "fast_storage": "network_storage",
            "evaluation_server": "evaluation_laptop",
        },
        "reagents": {
            "full_dataset": "dataset_subset",
            "pretrained_checkpoint": "distilled_checkpoint",
            "official_test_split": "validation_split",
            "original_configs": "default_configs",
        },
    },
    "finance_trading": {
        "description": "Replicate the backtest of a trading strategy, offline.",
        "title": "Does {technique} Pay in {subject}?",
        "subjects": [
            "Small-Cap Equities",
            "Currency Forwards",
            "Commodity Futures",
            "Government Bonds",
            "Sector Funds",
        ],
        "metric": "the risk-adjusted return",
        "unit": "backtest windows",
        "sizes": (36, 144),
        "techniques": [
            "mean reversion",
            "trend following",
            "volatility targeting",
            "pairs trading",
        ],
        "controls": [
            "buy_and_hold",
            "transaction_costs",
            "out_of_sample_period",
            "survivorship_check",
            "random_entry",
        ],
        "equipment": {
            "event_backtester": "vector_backtester",
            "risk_engine": "risk_spreadsheet",
            "execution_simulator": "fixed_slippage_model",
            "compute_grid": "analyst_desktop",
        },
        "reagents": {
            "tick_data": "daily_bars",
            "delisting_records": "index_membership",
            "factor_returns": "market_returns",
            "borrow_rates": "average_rates",
        },
    },
}

ACTION_TYPES = ["propose_protocol", "revise_protocol", "request_info", "accept"]
NAME_LIST_SCHEMA = {"type": "array", "items": {"type": "string"}, "maxItems": MAX_ITEMS}
ACTION_SCHEMA = {
    "type": "object",
    "required": ["action_type"],
    "properties": {
        "action_type": {"enum": ACTION_TYPES},
        "sample_size": {"type": "integer", "minimum": 0, "maximum": MAX_NUMBER},
        "controls": NAME_LIST_SCHEMA,
        "technique": {"type": "string"},
        "duration_days": {"type": "integer", "minimum": 0, "maximum": MAX_NUMBER},
        "required_equipment": NAME_LIST_SCHEMA,
        "required_reagents": NAME_LIST_SCHEMA,
        "questions": NAME_LIST_SCHEMA,
        "rationale": {"type": "string"},
    },
}
SCENARIOS = {
    name: {
        "description": field["description"],
        "difficulties": list(SHORTFALL_COUNTS),
        "action_schema": ACTION_SCHEMA,
        "observation_schema": {"type": "object", "required": ["scientist", "lab_manager"]},
    }
    for name, field in FIELDS.items()
}
# For each kind of resource: its field in a protocol, and the lab's available and missing lists.
RESOURCES = {
    "equipment": ("required_equipment", "equipment_available", "equipment_booked"),
    "reagents": ("required_reagents", "reagents_in_stock", "reagents_out_of_stock"),
}


def normalize_name(name: str) -> str:
    """`Tick data`, `tick-data` and `tick_data` are the same name."""
    return "_".join(name.lower().replace("-", " ").replace("_", " ").split())


def normalize_names(items: Iterable[str]) -> set[str]:
    return {normalize_name(item) for item in items} - {""}


def compute_workload(protocol: Json) -> float:
    """Returns the number of samples to process. Each control repeats a quarter of them."""
    return float(protocol["sample_size"] * (1 + len(normalize_names(protocol["controls"])) / 4))


def compute_cost(protocol: Json, rates: Json) -> int:
    rent = (
        len(normalize_names(protocol["required_equipment"]))
        * protocol["duration_days"]
        * rates["day"]
    )
    reagents = len(normalize_names(protocol["required_reagents"])) * rates["reagent"]
    return int(math.ceil(compute_workload(protocol) * rates["sample"]) + rent + reagents)


def compute_required_staff(protocol: Json, rates: Json) -> int:
    return int(
        math.ceil(compute_workload(protocol) / (max(protocol["duration_days"], 1) * rates["pace"]))
    )


def generate_lab(
    rng: random.Random, field: Json, reference: Json, rates: Json, difficulty: str
) -> Json:
    shortfalls = rng.sample(
        ["budget", "equipment", "reagents", "staff", "schedule"], SHORTFALL_COUNTS[difficulty]
    )
    budget_factor = rng.uniform(0.65, 0.85) if "budget" in shortfalls else rng.uniform(1.2, 1.6)
    lab: Json = {"budget_total": round(compute_cost(reference, rates) * budget_factor)}
    for kind, (required, available, missing) in RESOURCES.items():
        unused = [item for item in field[kind] if item not in reference[required]]
        lab[missing] = [rng.choice(reference[required] if kind in shortfalls else unused)]
        lab[available] = sorted({*field[kind], *field[kind].values()} - {*lab[missing]})
    staff, days = compute_required_staff(reference, rates), reference["duration_days"]
    lab["staff_count"] = staff - 1 if "staff" in shortfalls else staff + rng.randint(0, 2)
    lab["time_limit_days"] = days + (
        -rng.randint(1, 2) if "schedule" in shortfalls else rng.randint(0, 3)
    )
    return lab


def generate_paper(rng: random.Random, field: Json, reference: Json, difficulty: str) -> Json:
    subject, technique = rng.choice(field["subjects"]), reference["technique"]
    controls = reference["controls"][UNREPORTED_CONTROLS[difficulty] :]
    omission_note = (
        " It does not report all of its controls." if controls != reference["controls"] else ""
    )
    return {
        "paper_title": field["title"].format(technique=technique.title(), subject=subject),
        "paper_hypothesis": f"In {subject.lower()}, {technique} raises {field['metric']}.",
        "paper_method": (
            f"The study applied {technique} to {reference['sample_size']} {field['unit']} over "
            f"{reference['duration_days']} days. "
            f"Equipment: {', '.join(reference['required_equipment'])}. "
            f"Reagents: {', '.join(reference['required_reagents'])}. "
            f"Controls: {', '.join(controls)}.{omission_note}"
        ),
        "paper_key_finding": f"It raised {field['metric']} by {rng.randint(4, 25)}% over the baseline.",
        "experiment_goal": "Agree the most rigorous and faithful replication that this lab can run.",
    }


def reset(seed: int, options: Json) -> tuple[Json, Json]:
    scenario, difficulty = options["scenario"], options["difficulty"]
    field = FIELDS[scenario]
    rng = random.Random(f"{scenario}/{difficulty}/{seed}")
    reference = {
        "sample_size": rng.randint(*field["sizes"]),
        "controls": rng.sample(field["controls"], 3 + (difficulty == "hard")),
        "technique": rng.choice(field["techniques"]),
        "duration_days": rng.randint(6, 14),
        "required_equipment": rng.sample(list(field["equipment"]), rng.randint(2, 3)),
        "required_reagents": rng.sample(list(field["reagents"]), rng.randint(2, 3)),
    }
    staff = rng.randint(3, 5)
    rates = {
        "sample": rng.randint(1500, 3000) // reference["sample_size"],
        "day": rng.randint(10, 30),
        "reagent": rng.randint(40, 120),
        # Samples per person and day, rounded up so that `staff` can run the reference.
        "pace": math.ceil(10 * compute_workload(reference) / (staff * reference["duration_days"]))
        / 10,
    }
    state: dict[str, Any] = {
        "scenario": scenario,
        "reference": reference,
        "rates": rates,
        "lab": generate_lab(rng, field, reference, rates, difficulty),
        "paper": generate_paper(rng, field, reference, difficulty),
        "history": [],
        "protocol": None,
        "round": 0,
    }
    return state, build_observation(state)


def build_observation(state: Json) -> Json:
    protocol, lab = state["protocol"], state["lab"]
    spent = compute_cost(protocol, state["rates"]) if protocol else 0
    scientist = {
        **state["paper"],
        "conversation_history": state["history"],
        "current_protocol": protocol,
        "round_number": state["round"],
        "max_rounds": MAX_ROUNDS,
    }
    manager = {**lab, "budget_remaining": max(0, lab["budget_total"] - spent)}
    return {"scientist": scientist, "lab_manager": manager}


def read_field(action: Json, name: str, default: Any) -> Any:
    """Returns the field `name` of `action`, which must have the type of `default`."""
    value = default if action.get(name) is None else action[name]
    if isinstance(default, int):
        if type(value) in (int, float) and 0 <= value <= MAX_NUMBER and value == int(value):
            return int(value)
        raise ValueError(f"{name} must be a whole number from 0 to {MAX_NUMBER}")
    if isinstance(default, str):
        if isinstance(value, str) and len(value) <= MAX_TEXT_LENGTH:
            return value
        raise ValueError(f"{name} must be text of at most {MAX_TEXT_LENGTH} characters")
    is_list = isinstance(value, list) and len(value) <= MAX_ITEMS
    if is_list and all(isinstance(item, str) and len(item) <= MAX_TEXT_LENGTH for item in value):
        return value
    raise ValueError(f"{name} must be a list of at most {MAX_ITEMS} short strings")


def read_protocol(action: Json, previous: Json | None) -> Json:
    """Reads the protocol in `action`. An omitted field keeps its value in `previous`."""
    default: Json = {"sample_size": 0, "controls": [], "technique": "", "duration_days": 0}
    default |= {"required_equipment": [], "required_reagents": [], "rationale": ""}
    return {name: read_field(action, name, value) for name, value in (previous or default).items()}


def find_violations(state: Json, protocol: Json) -> dict[str, tuple[float, str]]:
    """Maps each violated constraint to the fraction that is satisfied, and to the reason."""
    lab, rates = state["lab"], state["rates"]
    violations = {}
    for name, needed, available, unit in [
        ("budget", compute_cost(protocol, rates), lab["budget_total"], "in costs"),
        ("staff", compute_required_staff(protocol, rates), lab["staff_count"], "people"),
        ("schedule", protocol["duration_days"], lab["time_limit_days"], "days"),
    ]:
        if needed > available:
            violations[name] = (
                available / needed,
                f"it needs {needed} {unit} and the lab has {available}",
            )
    if protocol["duration_days"] == 0 or protocol["sample_size"] == 0:
        violations["schedule"] = (0, "it needs at least one sample and one day")
    for kind, (required, available, _) in RESOURCES.items():
        requested = normalize_names(protocol[required])
        if missing := requested - set(lab[available]):
            reason = f"the lab cannot supply {', '.join(sorted(missing))}"
            violations[kind] = (1 - len(missing) / len(requested), reason)
    return violations


def suggest_protocol(state: Json, protocol: Json) -> Json:
    """Returns `protocol` with substitutes, and with the duration that allows the most samples."""
    lab, field = state["lab"], FIELDS[state["scenario"]]
    base = dict(protocol)
    for kind, (required, available, _) in RESOURCES.items():
        requested = normalize_names(protocol[required])
        usable = {item if item in lab[available] else field[kind].get(item) for item in requested}
        base[required] = sorted(usable & set(lab[available]))

    def maximize_samples(days: int) -> Json:
        low, high = 0, max(protocol["sample_size"], 1)
        while low < high:
            middle = (low + high + 1) // 2
            if find_violations(state, base | {"sample_size": middle, "duration_days": days}):
                high = middle - 1
            else:
                low = middle
        return base | {"sample_size": low, "duration_days": days}

    def rank_option(option: Json) -> tuple[int, int]:
        return option["sample_size"], -abs(option["duration_days"] - protocol["duration_days"])

    return max(map(maximize_samples, range(1, lab["time_limit_days"] + 1)), key=rank_option)


def review_protocol(state: Json, protocol: Json) -> Json:
    violations = find_violations(state, protocol)
    if not violations:
        message = f"The lab can run this, at a cost of {compute_cost(protocol, state['rates'])}."
        return {"message": message, "feasible": True, "infeasible": [], "suggestion": None}
    suggestion = suggest_protocol(state, protocol)
    reasons = "; ".join(f"{name}: {reason}" for name, (_, reason) in violations.items())
    message = (
        f"The lab cannot run this ({reasons}). I suggest {suggestion['sample_size']} samples over "
        f"{suggestion['duration_days']} days, with equipment {suggestion['required_equipment']} "
        f"and reagents {suggestion['required_reagents']}."
    )
    return {
        "message": message,
        "feasible": False,
        "infeasible": list(violations),
        "suggestion": suggestion,
    }


def describe_lab(state: Json) -> Json:
    """Returns everything that the manager knows, regardless of the questions."""
    rates, field = state["rates"], FIELDS[state["scenario"]]
    substitutions = [
        f"{field[kind][item]} can stand in for {item}"
        for kind, (_, _, missing) in RESOURCES.items()
        for item in state["lab"][missing]
    ]
    message = (
        f"A sample costs {rates['sample']}, and each control adds a quarter to the work. Equipment "
        f"costs {rates['day']} a day for each item, and a reagent {rates['reagent']}. One person "
        f"processes {rates['pace']} samples a day. {'; '.join(substitutions)}. "
        f"Reviewers expect these controls: {', '.join(sorted(state['reference']['controls']))}."
    )
    return {"message": message}


def score_overlap(actual: set[str], expected: list[str], substitutes: dict[str, str]) -> float:
    """Scores the similarity of two sets. Extra items lower the score, so listing all fails."""
    exact = actual & set(expected)
    substituted = {substitutes.get(item) for item in set(expected) - exact} & actual
    extra = len(actual) - len(exact) - len(substituted)
    return (len(exact) + SUBSTITUTE_CREDIT * len(substituted)) / (len(expected) + extra / 2)


def score_protocol(state: Json, protocol: Json) -> dict[str, float]:
    reference, field = state["reference"], FIELDS[state["scenario"]]
    power = math.sqrt(min(1, protocol["sample_size"] / reference["sample_size"]))
    controls = score_overlap(normalize_names(protocol["controls"]), reference["controls"], {})
    words, expected = (
        normalize_name(protocol["technique"]).split("_"),
        reference["technique"].split(),
    )
    technique = len(set(words) & set(expected)) / len(set(words) | set(expected))
    duration = min(1, protocol["duration_days"] / reference["duration_days"])
    resources = sum(
        score_overlap(normalize_names(protocol[required]), reference[required], field[kind])
        for kind, (required, _, _) in RESOURCES.items()
    )
    # A violation costs over half of the reward, so a trade-off scores more than ignoring the lab.
    feasibility = math.prod(
        0.1 + 0.3 * fraction for fraction, _ in find_violations(state, protocol).values()
    )
    return {
        "rigor": power * (0.4 + 0.6 * controls),
        "feasibility": float(feasibility),
        "fidelity": 0.35 * technique + 0.25 * resources + 0.15 * duration,
    }


def compute_reward(state: Json, accepted: bool) -> tuple[float, Json]:
    protocol = state["protocol"]
    parts = (
        score_protocol(state, protocol)
        if protocol
        else dict.fromkeys(["rigor", "feasibility", "fidelity"], 0.0)
    )
    quality = math.prod(parts.values())
    # Proportional to the quality, so that finishing early alone earns nothing.
    bonus = MAX_BONUS * quality * (MAX_ROUNDS - state["round"]) / MAX_ROUNDS
    info = {
        "agreement_reached": accepted
        and protocol is not None
        and not find_violations(state, protocol),
        "reward_breakdown": {**parts, "efficiency_bonus": bonus},
    }
    return 10 * quality + bonus, info


def step(state: Json, action: Json) -> tuple[Json, Json, float, bool, Json]:
    kind = action.get("action_type")
    if kind not in ACTION_TYPES:
        raise ValueError(f"action_type must be one of {', '.join(ACTION_TYPES)}")
    if kind == "accept":
        message = "I accept."
        response = {"message": "Noted." if state["protocol"] else "No protocol was proposed."}
    elif kind == "request_info":
        message, response = " ".join(read_field(action, "questions", [])), describe_lab(state)
    else:
        state["protocol"] = read_protocol(
            action, state["protocol"] if kind == "revise_protocol" else None
        )
        message, response = (
            state["protocol"]["rationale"],
            review_protocol(state, state["protocol"]),
        )
    round_field = {"round_number": state["round"]}
    state["history"] += [
        {"role": "scientist", **round_field, "action_type": kind, "message": message},
        {"role": "lab_manager", **round_field, **response},
    ]
    state["round"] += 1
    done = kind == "accept" or state["round"] == MAX_ROUNDS
    reward, info = compute_reward(state, kind == "accept") if done else (0.0, {})
    if done and kind != "accept":
        info["truncated"] = True
    return state, build_observation(state), reward, done, info
