"""Drawing a simulation from the parts that real ones have."""

from random import Random

from .program import Program, Statement

STYLES = ["direct", "direct", "async", "wrapper", "checked", "framework"]


def launch(draw: Random) -> Statement:
    return Statement("launch", draw.randrange(1000))


def launches(draw: Random, least: int, most: int) -> list[Statement]:
    return [launch(draw) for _ in range(draw.randint(least, most))]


def copy(draw: Random, direction: str = "", size: int = 0) -> Statement:
    return Statement(
        "copy",
        size or draw.choice([8, 8, 64, 4096, 65536]),
        name=direction or draw.choice(["UPLOAD", "DOWNLOAD", "DOWNLOAD"]),
        style=draw.choice(STYLES),
    )


class Builder:
    def __init__(self, draw: Random):
        self.draw = draw
        self.functions: dict[str, list[Statement]] = {}

    def call(self, name: str, body: list[Statement]) -> Statement:
        name = f"{name}_{len(self.functions)}"
        self.functions[name] = body
        return Statement("call", name=name)

    def maybe_call(self, name: str, body: list[Statement]) -> list[Statement]:
        return [self.call(name, body)] if self.draw.random() < 0.6 else body

    def work(self) -> list[Statement]:
        draw = self.draw
        body = launches(draw, 1, 3)
        for _ in range(draw.choice([0, 0, 1, 1, 2])):
            body.insert(draw.randint(0, len(body)), copy(draw) if draw.random() < 0.75 else Statement("wait"))
        return body

    def solver(self) -> list[Statement]:
        draw = self.draw
        iteration = [*launches(draw, 1, 4), copy(draw, "DOWNLOAD", 8)]
        return self.maybe_call(
            "solve", [launch(draw), Statement("solve", draw.randint(4, 20), body=iteration)]
        )

    def part_of_step(self) -> list[Statement]:
        draw = self.draw
        kind = draw.choice(["work", "work", "stages", "fields", "solver", "subcycle", "levels"])
        if kind == "solver":
            return self.solver()
        if kind == "levels":
            return [Statement("recurse", draw.randint(1, 3), name=self.call("level", self.work()).name)]
        body = self.maybe_call(kind, self.work())
        if kind == "subcycle":
            return [Statement("subcycle", draw.randint(1, 3), body=body)]
        if kind == "work":
            return body
        return [
            Statement("repeat", draw.randint(2, 4) if kind == "stages" else draw.randint(5, 7), body=body)
        ]

    def output(self) -> Statement:
        draw = self.draw
        body = [*launches(draw, 0, 1), copy(draw, "DOWNLOAD")]
        if draw.random() < 0.3:
            body = [Statement("repeat", draw.randint(2, 5), body=body)]
        period = draw.choice([2, 3, 5, 7, 10])
        phase = draw.choice([0, period - 1, draw.randrange(period)])
        return Statement("every", period, phase, body=[self.call("output", body)])

    def step(self, shared: Statement, region: str) -> list[Statement]:
        draw = self.draw
        body = self.work() if draw.random() < 0.85 else []
        for _ in range(draw.randint(0 if body else 1, 3)):
            body += self.part_of_step()
        if draw.random() < 0.4:
            body.append(Statement("call", name=shared.name))
        body = self.maybe_call("advance", body)
        if region:
            body = [Statement("begin", name=region), *body, Statement("end")]
        extras = [self.output() for _ in range(draw.choice([0, 1, 1, 2]))]
        if draw.random() < 0.25:
            extras.append(Statement("first", draw.randint(1, 3), body=[copy(draw)]))
        if draw.random() < 0.15:
            extras.append(Statement("irregular", body=[self.call("regrid", self.work())]))
        for extra in extras:
            body.insert(draw.choice([0, len(body), len(body)]), extra)
        return body

    def set_up(self, shared: Statement) -> list[Statement]:
        draw = self.draw
        body = [copy(draw, "UPLOAD") for _ in range(draw.randint(0, 3))] + [shared]
        if draw.random() < 0.5:
            body.append(
                Statement("repeat", draw.randint(3, 12), body=[*launches(draw, 0, 1), copy(draw, "UPLOAD")])
            )
        return self.maybe_call("set_up", body)

    def program(self, has_regions: bool) -> Program:
        draw = self.draw
        shared = self.call("boundaries", self.work())
        region = draw.choice(["step", "step", "timestep"]) if has_regions else ""
        main = [*self.set_up(shared), Statement("loop", body=self.step(shared, region))]
        if draw.random() < 0.25:
            main.append(Statement("phase", draw.randint(10, 20), body=self.maybe_call("relax", self.work())))
        main += [copy(draw, "DOWNLOAD") for _ in range(draw.randint(0, 2))]
        self.functions["simulate"] = main
        return Program(self.functions, draw.randint(24, 60), draw.choice(["-O0", "-O0", "-O1", "-O2"]))


def draw_program(draw: Random, has_regions: bool) -> Program:
    return Builder(draw).program(has_regions)
