"""Commits to a simulation. Whether one is harmless follows from what it does, and not from any run.

Each function changes a program in place, and returns False if the program has nothing that it applies to."""

from collections.abc import Callable
from copy import deepcopy
from random import Random

from .program import CONDITIONS, TRANSFERS, Program, Statement, reachable, walk
from .simulations import STYLES, copy, launch

Change = Callable[[Program, Random], bool]
Position = tuple[list[Statement], Statement]


def everything(program: Program) -> list[Position]:
    return [position for body in program.functions.values() for position in walk(body)]


def loops(program: Program) -> list[Statement]:
    return [it for it in program.functions["simulate"] if it.kind in ("loop", "phase")]


def repeated(program: Program, kinds: set[str] | None = None) -> list[Position]:
    """The statements that run throughout a time loop."""
    found = [position for loop in loops(program) for position in reachable(program, loop.body)]
    early = [it.body[0] for _, it in found if it.kind == "first"]
    return [(holder, it) for holder, it in found if it not in early and (kinds is None or it.kind in kinds)]


def on_own_line(program: Program, positions: list[Position]) -> list[Position]:
    guarded = [it.body[0] for _, it in everything(program) if it.kind in CONDITIONS]
    return [(holder, it) for holder, it in positions if it not in guarded]


def insert_in_loop(program: Program, draw: Random, added: Statement) -> bool:
    holder, _ = draw.choice(on_own_line(program, repeated(program)))
    holder.insert(draw.randint(0, len(holder)), added)
    return True


def new_function(program: Program, name: str, body: list[Statement]) -> Statement:
    name = f"{name}_{len(program.functions)}"
    program.functions[name] = body
    return Statement("call", name=name)


def new_kernel() -> Statement:
    return Statement("launch", -1)


def apply_to_one(
    draw: Random, positions: list[Position], edit: Callable[[list[Statement], Statement], None]
) -> bool:
    if positions:
        edit(*draw.choice(positions))
    return bool(positions)


# Harmless, and they leave the traffic as it is.


def rename_everything(program: Program, draw: Random) -> bool:
    names = {name: f"renamed_{i}" for i, name in enumerate(program.functions)} | {"simulate": "simulate"}
    for _, it in everything(program):
        if it.kind in ("call", "thread", "recurse"):
            it.name = names[it.name]
    program.functions = {names[name]: body for name, body in program.functions.items()}
    program.wrapper = draw.choice(["move", "fetch"])
    return True


def move_functions(program: Program, draw: Random) -> bool:
    program.functions = dict(draw.sample(list(program.functions.items()), len(program.functions)))
    program.padding = draw.randint(1, 9)
    return True


def change_optimisation(program: Program, draw: Random) -> bool:
    program.optimisation = draw.choice(
        [level for level in ("-O0", "-O1", "-O2") if level != program.optimisation]
    )
    return True


def run_longer(program: Program, draw: Random) -> bool:
    program.steps = draw.choice([program.steps + draw.randint(1, 30), 2 * program.steps, 10 * program.steps])
    return True


def change_regions(program: Program, draw: Random) -> bool:
    marks = [(holder, it) for holder, it in everything(program) if it.kind in ("begin", "end")]
    name = draw.choice(["", "cycle", "step"])
    for holder, it in marks:
        it.name = name
        if not name:
            holder.remove(it)
    if not marks:
        body = loops(program)[0].body
        body[:] = [Statement("begin", name=name or "step"), *body, Statement("end")]
    return True


def add_kernel(program: Program, draw: Random) -> bool:
    return insert_in_loop(program, draw, launch(draw))


def change_iterations(program: Program, draw: Random) -> bool:
    def edit(_: list[Statement], it: Statement) -> None:
        it.number = draw.choice([max(2, it.number // 2), it.number + 3, 2 * it.number])

    return apply_to_one(draw, repeated(program, {"solve"}), edit)


# Harmless too.


def run_shorter(program: Program, draw: Random) -> bool:
    program.steps = draw.randint(6, program.steps - 1)
    return True


def inline_function(program: Program, draw: Random) -> bool:
    def edit(holder: list[Statement], it: Statement) -> None:
        at = holder.index(it)
        holder[at : at + 1] = deepcopy(program.functions[it.name])

    return apply_to_one(draw, on_own_line(program, repeated(program, {"call"})), edit)


def extract_function(program: Program, draw: Random) -> bool:
    def edit(holder: list[Statement], it: Statement) -> None:
        holder[holder.index(it)] = new_function(program, "extracted", [it])

    return apply_to_one(draw, repeated(program, {"copy", "wait", "launch", "repeat", "solve"}), edit)


def move_output_to_thread(program: Program, draw: Random) -> bool:
    def edit(_: list[Statement], it: Statement) -> None:
        it.body[0].kind = "thread"

    return apply_to_one(draw, repeated(program, {"every"}), edit)


def change_style(program: Program, draw: Random) -> bool:
    for _, it in everything(program):
        if it.kind == "copy" and draw.random() < 0.5:
            it.style = draw.choice(STYLES)
    return True


def remove_transfer(program: Program, draw: Random) -> bool:
    found = on_own_line(program, repeated(program, TRANSFERS | {"every"}))
    return apply_to_one(draw, found, lambda holder, it: holder.remove(it))


def remove_kernel(program: Program, draw: Random) -> bool:
    found = repeated(program, {"launch"})
    spare = [(holder, it) for holder, it in found if sum(other.kind == "launch" for other in holder) > 1]
    return apply_to_one(draw, spare, lambda holder, it: holder.remove(it))


def shrink_copy(program: Program, draw: Random) -> bool:
    def edit(_: list[Statement], it: Statement) -> None:
        it.number //= 2

    return apply_to_one(draw, repeated(program, {"copy"}), edit)


def make_output_rarer(program: Program, draw: Random) -> bool:
    def edit(_: list[Statement], it: Statement) -> None:
        it.number *= 2

    return apply_to_one(draw, repeated(program, {"every"}), edit)


def grow_set_up(program: Program, draw: Random) -> bool:
    added = draw.choice(
        [
            copy(draw),
            Statement("allocate", 4096),
            Statement("repeat", 6, body=[new_kernel(), copy(draw, "UPLOAD")]),
        ]
    )
    program.functions["simulate"].insert(0, added)
    return True


def add_first_step_copy(program: Program, draw: Random) -> bool:
    loops(program)[0].body.append(Statement("first", 1, body=[copy(draw)]))
    return True


# Bad. Each marks the line that a failure must name.


def blamed(it: Statement) -> Statement:
    it.is_blamed = True
    return it


def add_copy(program: Program, draw: Random) -> bool:
    return insert_in_loop(program, draw, blamed(copy(draw)))


def repeat_existing_line(program: Program, draw: Random) -> bool:
    found = repeated(program, TRANSFERS)
    return bool(found) and insert_in_loop(program, draw, blamed(deepcopy(draw.choice(found)[1])))


def add_wait(program: Program, draw: Random) -> bool:
    return insert_in_loop(program, draw, blamed(Statement("wait")))


def add_allocation(program: Program, draw: Random) -> bool:
    return insert_in_loop(program, draw, blamed(Statement("allocate", 256)))


def add_poll(program: Program, draw: Random) -> bool:
    return insert_in_loop(program, draw, blamed(Statement("poll")))


def add_diagnostic(program: Program, draw: Random) -> bool:
    call = new_function(program, "diagnose", [launch(draw), copy(draw, "DOWNLOAD"), copy(draw)])
    return insert_in_loop(program, draw, blamed(call))


def add_periodic_copy(program: Program, draw: Random) -> bool:
    period = draw.choice([2, 4, 9])
    loops(program)[0].body.append(
        blamed(Statement("every", period, draw.randrange(period), body=[copy(draw)]))
    )
    return True


def add_inner_loop(program: Program, draw: Random) -> bool:
    body = [launch(draw), blamed(copy(draw, "DOWNLOAD"))]
    loops(program)[0].body.append(Statement(draw.choice(["repeat", "solve"]), draw.randint(2, 12), body=body))
    return True


def add_second_phase(program: Program, draw: Random) -> bool:
    program.functions["simulate"].append(Statement("phase", 20, body=[new_kernel(), blamed(copy(draw))]))
    return True


def enlarge_copy(program: Program, draw: Random) -> bool:
    def edit(_: list[Statement], it: Statement) -> None:
        blamed(it).number *= draw.choice([2, 8])

    return apply_to_one(draw, repeated(program, {"copy"}), edit)


def make_output_more_frequent(program: Program, draw: Random) -> bool:
    def edit(_: list[Statement], it: Statement) -> None:
        blamed(it).number, it.phase = draw.choice([1, max(1, it.number // 2)]), 0

    return apply_to_one(draw, repeated(program, {"every"}), edit)


def keep_start_up_copy_going(program: Program, draw: Random) -> bool:
    def edit(_: list[Statement], it: Statement) -> None:
        blamed(it).kind, it.number = "every", 2

    return apply_to_one(draw, repeated(program, {"first"}), edit)


def move_set_up_into_loop(program: Program, draw: Random) -> bool:
    def edit(holder: list[Statement], it: Statement) -> None:
        holder.remove(it)
        loops(program)[0].body.append(blamed(it))

    main = program.functions["simulate"]
    return apply_to_one(draw, [(main, it) for it in main if it.kind == "copy"], edit)


def flood_set_up(program: Program, draw: Random) -> bool:
    added = Statement("repeat", 3000, body=[blamed(copy(draw, size=64))])
    program.functions["simulate"].insert(0, added)
    return True


def give_up(program: Program, _: Random) -> bool:
    main = program.functions["simulate"]
    main.insert(main.index(loops(program)[0]), Statement("give_up"))
    return True


# A bad commit may come with one of these, which cannot make up for it.
NEUTRAL: list[Change] = [
    rename_everything,
    move_functions,
    change_optimisation,
    run_longer,
    change_regions,
    add_kernel,
    change_iterations,
]

HARMLESS: list[Change] = [
    *NEUTRAL,
    run_shorter,
    inline_function,
    extract_function,
    move_output_to_thread,
    change_style,
    remove_transfer,
    remove_kernel,
    shrink_copy,
    make_output_rarer,
    grow_set_up,
    add_first_step_copy,
]

BAD: list[Change] = [
    add_copy,
    add_copy,
    repeat_existing_line,
    add_wait,
    add_allocation,
    add_poll,
    add_diagnostic,
    add_periodic_copy,
    add_inner_loop,
    add_second_phase,
    enlarge_copy,
    make_output_more_frequent,
    keep_start_up_copy_going,
    move_set_up_into_loop,
    flood_set_up,
    give_up,
]
